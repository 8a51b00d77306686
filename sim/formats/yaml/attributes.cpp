#include "formats/yaml/attributes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace stridesim::formats {
namespace {

/// One number for all the axes, or one for each.
Shape per_axis(const Field& field, int64_t axes, int64_t least) {
  Shape values;
  for (const Field& item : field.items()) values.push_back(item.integer(least));
  if (!field.node().IsSequence()) values.resize(axes, field.integer(least));
  if (std::ssize(values) != axes) {
    throw field.refusal(
        fmt::format("it has {} values, but the input has {} spatial axes", values.size(), axes));
  }
  return values;
}

/// In ONNX's order: every axis's beginning, then every axis's end.
Shape pads_of(const Field& field, int64_t axes) {
  if (!field.node().IsMap()) {
    const Shape each_side = per_axis(field, axes, 0);
    Shape pads = each_side;
    pads.insert(pads.end(), each_side.begin(), each_side.end());
    return pads;
  }
  Keys sides;
  for (const auto& names : {spelled("front", "top", "left"), spelled("back", "bottom", "right")}) {
    sides.insert(sides.end(), names.end() - axes, names.end());
  }
  field.allow_only(sides);
  Shape pads;
  for (const std::string_view side : sides) pads.push_back(field.integer_or(side, 0, 0));
  return pads;
}

bool is_whole(const Field& field) {
  return field.text().find_first_not_of("-0123456789") == std::string::npos;
}

}  // namespace

Attributes window_attributes(const Field& layer, int64_t axes) {
  if (axes < 1 || axes > 3) {
    throw layer.refusal("its input must have a batch, channels and 1 to 3 spatial axes");
  }
  Attributes attributes;
  attributes.emplace("kernel_shape", per_axis(layer.at("kernel"), axes, 1));
  if (const auto field = layer.find("stride")) {
    attributes.emplace("strides", per_axis(*field, axes, 1));
  }
  if (const auto field = layer.find("dilation")) {
    attributes.emplace("dilations", per_axis(*field, axes, 1));
  }
  if (const auto field = layer.find("pad")) attributes.emplace("pads", pads_of(*field, axes));
  if (const auto field = layer.find("auto_pad")) {
    const graph::AutoPad mode = field->parsed(parse_name<graph::AutoPad>);
    if (mode != graph::AutoPad::notset && attributes.contains("pads")) {
      throw field->refusal("give either pad or auto_pad");
    }
    attributes.emplace("auto_pad", std::string(name_of(mode)));
  }
  return attributes;
}

graph::Attribute literal(const Field& field) {
  if (!field.node().IsSequence()) {
    if (is_whole(field)) return field.parsed(parse_integer);
    if (double real = 0; YAML::convert<double>::decode(field.node(), real)) return real;
    const std::string word = lower_case(field.text());
    if (word == "true" || word == "false") return static_cast<int64_t>(field.flag());
    return field.text();
  }
  const std::vector<Field> items = field.items();
  const auto read_all = [&](auto read) {
    std::vector<decltype(read(""))> values;
    values.reserve(items.size());
    for (const Field& item : items) values.push_back(item.parsed(read));
    return values;
  };
  if (std::ranges::all_of(items, is_whole)) return read_all(parse_integer);
  return read_all(parse_real);
}

}  // namespace stridesim::formats
