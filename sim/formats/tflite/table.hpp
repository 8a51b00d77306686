#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/integers.hpp"

namespace stridesim::formats::tflite {

/// A table of a FlatBuffer, whose fields are verified as they are read. A field goes by its place
/// in the schema, from 0. An absent table has all its defaults.
class Table {
 public:
  /// What the tables of one file share. It must outlive them.
  class File {
   public:
    explicit File(std::string_view bytes)
        : start_(reinterpret_cast<const std::uint8_t*>(bytes.data())),
          verifier_(start_, bytes.size()),
          budget_(kCopies * std::ssize(bytes)) {}

    Table root() {
      const flatbuffers::uoffset_t offset = verifier_.VerifyOffset(0);
      check(offset != 0);
      return {this, reinterpret_cast<const flatbuffers::Table*>(start_ + offset)};
    }

   private:
    friend class Table;
    // Tables may share a list, so a small file could otherwise ask for endless copies of it.
    static constexpr int64_t kCopies = 16;

    const std::uint8_t* start_;
    flatbuffers::Verifier verifier_;
    int64_t budget_;
  };

  Table() = default;

  bool has(int field) const { return table_ != nullptr && table_->CheckField(slot(field)); }

  template <class T>
  T number(int field, T otherwise = 0) const {
    if (!has(field)) return otherwise;
    check(table_->VerifyField<T>(file_->verifier_, slot(field), sizeof(T)));
    return table_->GetField<T>(slot(field), otherwise);
  }

  bool flag(int field) const { return number<std::uint8_t>(field) != 0; }

  /// The bytes of a list of T, where they lie.
  template <class T = std::uint8_t>
  std::string_view bytes(int field) const {
    const auto* list = vector<T>(field);
    if (list == nullptr) return {};
    return {reinterpret_cast<const char*>(list->Data()), list->size() * sizeof(T)};
  }

  /// Old files do not align their lists of 8-byte numbers.
  template <class T, class Wider = T>
  std::vector<Wider> list(int field) const {
    const std::string_view stored = bytes<T>(field);
    spend(std::ssize(stored));
    std::vector<T> items(stored.size() / sizeof(T));
    if (!items.empty()) std::memcpy(items.data(), stored.data(), stored.size());
    return {items.begin(), items.end()};
  }

  std::vector<int64_t> integers(int field) const { return list<std::int32_t, int64_t>(field); }

  std::string text(int field) const {
    const std::string_view stored = bytes(field);
    spend(std::ssize(stored));
    return std::string(stored);
  }

  Table table(int field) const { return {file_, pointer<flatbuffers::Table>(field)}; }

  std::vector<Table> tables(int field) const {
    std::vector<Table> items;
    const auto* list = vector<flatbuffers::Offset<flatbuffers::Table>>(field);
    for (flatbuffers::uoffset_t i = 0; list != nullptr && i < list->size(); ++i)
      items.push_back({file_, list->Get(i)});
    return items;
  }

 private:
  Table(File* file, const flatbuffers::Table* table) : file_(file), table_(table) {
    if (table != nullptr)
      check(table->VerifyTableStart(file->verifier_) && file->verifier_.EndTable());
  }

  static void check(bool is_sound) {
    if (!is_sound) throw Error("", "it is truncated or corrupt: its FlatBuffer fails verification");
  }

  static flatbuffers::voffset_t slot(int field) {
    return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(field));
  }

  void spend(int64_t count) const { check(count == 0 || (file_->budget_ -= count) >= 0); }

  template <class T>
  const T* pointer(int field) const {
    if (!has(field)) return nullptr;
    check(table_->VerifyOffset(file_->verifier_, slot(field)));
    return table_->GetPointer<const T*>(slot(field));
  }

  template <class T>
  const flatbuffers::Vector<T>* vector(int field) const {
    const auto* list = pointer<flatbuffers::Vector<T>>(field);
    check(list == nullptr || file_->verifier_.VerifyVector(list));
    return list;
  }

  File* file_ = nullptr;
  const flatbuffers::Table* table_ = nullptr;
};

}  // namespace stridesim::formats::tflite
