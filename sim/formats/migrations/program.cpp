#include "formats/migrations/program.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/lines.hpp"
#include "base/text.hpp"
#include "formats/migrations/hardware.hpp"
#include "isa/hardware/keys.hpp"
#include "isa/text/field_reader.hpp"

namespace stridesim::formats::migrations {
namespace {

using isa::text::Item;
using Items = std::vector<Item>;

std::string spelling_of(const Items& items) {
  std::vector<std::string> words;
  for (const Item& item : items) {
    std::string& word = words.emplace_back(item.name.empty() ? "" : std::string(item.name) + "=");
    switch (item.kind) {
      case Item::Kind::word: word += isa::text::quote(item.word); break;
      case Item::Kind::list: word += "[" + spelling_of(item.items) + "]"; break;
      case Item::Kind::record: word += "(" + spelling_of(item.items) + ")"; break;
    }
  }
  return joined(words, " ");
}

Item* find_item(Items& items, std::string_view name) {
  const auto found =
      std::ranges::find(items, name, [](const Item& item) { return lower_case(item.name); });
  return found == items.end() ? nullptr : &*found;
}

/// A `layer` line, with `type` in each of its products that has none.
std::string with_product_types(const std::string& line, const std::string& type) {
  Items items = isa::text::parse_line(line);
  Item* work = find_item(items, "work");
  Item* products = work != nullptr ? find_item(work->items, "products") : nullptr;
  if (products == nullptr) return line;
  for (Item& product : products->items) {
    if (find_item(product.items, "type") == nullptr)
      product.items.push_back({.name = "type", .word = type});
  }
  return spelling_of(items);
}

/// Takes the lines that follow the version's.
class ProgramUpgrade {
 public:
  explicit ProgramUpgrade(int64_t version_line) : lines_(version_line) {
    lines_.back() = "stridesim-program 2";
  }

  void add(std::string_view line) {
    lines_.emplace_back(line);
    Items items = isa::text::parse_line(line);
    const std::string keyword = items.empty() ? "" : lower_case(items.front().word);
    if (keyword == "hardware") add_hardware(items);
    if (keyword == "layer") untyped_layer_ = lines_.size() - 1;
    if (keyword == "conv") add_conv(items);
  }

  std::string finish() && {
    for (const std::string& setting : upgrade_hardware(hardware_, removed_))
      lines_.push_back("hardware " + setting);
    return joined(lines_, "\n");
  }

 private:
  void add_hardware(Items& items) {
    std::erase_if(items, [&](const Item& item) { return removed_.take(item.name, item.word); });
    for (const Item& item : items) {
      if (!item.name.empty()) isa::set_key(hardware_, item.name, isa::text::word_of(item));
    }
    lines_.back() = spelling_of(items);
  }

  /// The first release gave a layer's products no type. It is that of the layer's instructions.
  void add_conv(Items& items) {
    if (!untyped_layer_) return;
    if (const Item* type = find_item(items, "input_type"))
      lines_[*untyped_layer_] = with_product_types(lines_[*untyped_layer_], type->word);
    untyped_layer_.reset();
  }

  std::vector<std::string> lines_;
  isa::Hardware hardware_;
  RemovedKeys removed_;
  std::optional<std::size_t> untyped_layer_;  ///< The latest `layer` line, until its first `conv`.
};

bool is_version_1(const Items& line) {
  return line.size() == 2 && lower_case(line[0].word) == "stridesim-program" && line[1].word == "1";
}

}  // namespace

std::string upgrade_program(std::string text) {
  bool has_version = false;
  std::optional<ProgramUpgrade> upgrade;
  for_each_line(text, [&](int64_t number, std::string_view line) {
    try {
      if (upgrade) return upgrade->add(line);
      if (has_version) return;
      const Items items = isa::text::parse_line(line);
      has_version = !items.empty();
      if (is_version_1(items)) upgrade.emplace(number);
    } catch (const Error& error) {  // An escape in quoted text may stand for any byte.
      throw Error("", printable(error.what()));
    }
  });
  if (upgrade) return std::move(*upgrade).finish();
  return text;
}

}  // namespace stridesim::formats::migrations
