#pragma once

#include <flatbuffers/flatbuffers.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/element.hpp"
#include "stridesim/tensor.hpp"

namespace stridesim::test {

/// Builds a .tflite file. Fields go by their places in TensorFlow Lite's schema.
class TfliteModel {
 public:
  using Indices = std::vector<std::int32_t>;

  struct Entry {
    std::string name;
    ElementType type = ElementType::int8;
    Indices shape;
    std::vector<float> scales;
    int64_t zero_point = 0;
    std::vector<double> elements;  ///< For a constant.
    Indices signature;
  };

  TfliteModel() {
    buffers_.push_back(table([] {}));
  }

  std::int32_t add(const Entry& entry) {
    using enum ElementType;
    const std::map<ElementType, std::uint8_t> codes{{fp32, 0},  {fp16, 1},  {int32, 2}, {uint8, 3},
                                                    {int64, 4}, {int16, 7}, {int8, 9}};
    const Tensor elements =
        Tensor::from_reals(entry.type, {std::ssize(entry.elements)}, entry.elements);
    const auto data = out_.CreateVector(reinterpret_cast<const std::uint8_t*>(elements.data()),
                                        elements.size_bytes());
    buffers_.push_back(table([&] { out_.AddOffset(slot(0), data); }));
    const auto scales = out_.CreateVector(entry.scales);
    const auto zero_points = out_.CreateVector(std::vector(entry.scales.size(), entry.zero_point));
    const Table quantization = table([&] {
      out_.AddOffset(slot(2), scales);
      out_.AddOffset(slot(3), zero_points);
    });
    const auto shape = out_.CreateVector(entry.shape);
    const auto signature = out_.CreateVector(entry.signature);
    const auto name = out_.CreateString(entry.name);
    tensors_.push_back(table([&] {
      out_.AddOffset(slot(0), shape);
      out_.AddElement(slot(1), codes.at(entry.type));
      out_.AddElement(slot(2), static_cast<std::uint32_t>(buffers_.size() - 1));
      out_.AddOffset(slot(3), name);
      out_.AddOffset(slot(4), quantization);
      out_.AddOffset(slot(7), signature);
    }));
    return static_cast<std::int32_t>(tensors_.size() - 1);
  }

  std::int32_t input(const Entry& entry) { return inputs_.emplace_back(add(entry)); }

  /// Adds an operator, whose result is the network's until the next. An option of one byte reads
  /// rightly from the four that each is given.
  std::int32_t call(std::uint8_t code, const Indices& inputs, const Entry& result,
                    const std::map<int, std::int32_t>& options = {},
                    const std::string& custom = "") {
    const auto custom_name = out_.CreateString(custom);
    codes_.push_back(table([&] {
      out_.AddElement(slot(0), code);
      out_.AddOffset(slot(1), custom_name);
    }));
    output_ = add(result);
    const auto read = out_.CreateVector(inputs);
    const auto written = out_.CreateVector(Indices{output_});
    const Table stated = table([&] {
      for (const auto& [field, value] : options) out_.AddElement(slot(field), value);
    });
    operators_.push_back(table([&] {
      out_.AddElement(slot(0), static_cast<std::uint32_t>(codes_.size() - 1));
      out_.AddOffset(slot(1), read);
      out_.AddOffset(slot(2), written);
      out_.AddOffset(slot(4), stated);
    }));
    return output_;
  }

  std::string finish() {
    const std::array lists{out_.CreateVector(tensors_).Union(), out_.CreateVector(inputs_).Union(),
                           out_.CreateVector(Indices{output_}).Union(),
                           out_.CreateVector(operators_).Union()};
    const auto networks = out_.CreateVector(std::vector{table([&] {
      for (int field = 0; field < 4; ++field) out_.AddOffset(slot(field), lists.at(field));
    })});
    const auto codes = out_.CreateVector(codes_);
    const auto buffers = out_.CreateVector(buffers_);
    const Table root = table([&] {
      out_.AddElement(slot(0), std::uint32_t{3});
      out_.AddOffset(slot(1), codes);
      out_.AddOffset(slot(2), networks);
      out_.AddOffset(slot(4), buffers);
    });
    out_.Finish(root, "TFL3");
    return {reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize()};
  }

 private:
  using Table = flatbuffers::Offset<flatbuffers::Table>;

  static flatbuffers::voffset_t slot(int field) {
    return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(field));
  }

  template <class AddFields>
  Table table(AddFields add_fields) {
    const flatbuffers::uoffset_t start = out_.StartTable();
    add_fields();
    return {out_.EndTable(start)};
  }

  flatbuffers::FlatBufferBuilder out_;
  std::vector<Table> buffers_;
  std::vector<Table> tensors_;
  std::vector<Table> codes_;
  std::vector<Table> operators_;
  Indices inputs_;
  std::int32_t output_ = 0;
};

}  // namespace stridesim::test
