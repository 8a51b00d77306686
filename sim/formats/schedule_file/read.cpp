#include <fmt/core.h>

#include <map>

#include "base/files.hpp"
#include "base/text.hpp"
#include "formats/schedule_file.hpp"
#include "formats/schedule_file/pieces.hpp"
#include "formats/schedule_file/step.hpp"

namespace stridesim::formats {
namespace {

/// Room for 100,000 layers of several steps. Each piece keeps to the limits of any YAML file.
constexpr int64_t kScheduleLimitBytes = 8 * kYamlLimitBytes;

/// Aliases let a few bytes stand for many steps, and their limit holds only within a piece.
constexpr int64_t kScheduleStepLimit = 4'000'000;

using schedule::kStripeLimit;

std::vector<Field> list_items(const Field& list, std::string_view noun) {
  if (!list.node().IsSequence()) {
    throw list.refusal(fmt::format("expected a list of {}s, each starting with '- '", noun));
  }
  for (const YAML::Node& item : list.node()) {
    if (item.IsMap()) continue;
    throw Error(line_of(item), fmt::format("expected a {}, made of 'key: value' entries", noun));
  }
  return list.items();
}

/// Not through a Field, which would refuse an empty name and take a leading $ for a parameter.
std::string read_layer_name(const Field& layer) {
  const YAML::Node name = layer.node()["name"];
  if (!name) {
    layer.allow_only({"name", "lowering", "stripes", "joins", "steps"});
    throw layer.refusal("'name' is missing");
  }
  if (!name.IsScalar()) throw layer.refusal("name: expected text; try it in double quotes");
  return name.Scalar();
}

Lowering parse_pinned_lowering(std::string_view text) {
  if (lower_case(trimmed(text)) == name_of(Lowering::automatic)) {
    throw Error("", "'auto' cannot be pinned; name a lowering, or delete the layer");
  }
  Keys names;
  for (const lowering::Method& method : lowering::kMethods) names.push_back(method.name);
  return lowering::kMethods.at(choose(text, names)).id;
}

schedule::Layer read_pinned_layer(const Field& field, const std::string& name) {
  field.allow_only({"name", "lowering", "stripes", "joins", "steps"});
  schedule::Layer layer;
  layer.name = name;
  if (const auto lowering = field.find("lowering")) {
    layer.lowering = lowering->parsed(parse_pinned_lowering);
  }
  // A user who deletes the steps may well leave their key behind.
  if (const auto steps = field.find("steps"); steps && !steps->node().IsNull()) {
    for (const Field& step : list_items(*steps, "step")) {
      layer.steps.push_back(read_schedule_step(step));
    }
  }
  if (!layer.lowering && layer.steps.empty()) {
    throw field.refusal("it pins nothing; give it a lowering or steps, or delete it");
  }
  return layer;
}

int64_t schedule_version(const Field& root) {
  const int64_t version = root.integer_or("version", 1, 1);
  if (version <= kScheduleVersion) return version;
  throw root.at("version").refusal(
      fmt::format("it is {}, but only up to {} is supported; use a newer stridesim", version,
                  kScheduleVersion));
}

/// Gathers the layers of a file's pieces.
class ScheduleReader {
 public:
  void read(const YAML::Node& piece) {
    if (piece.IsNull()) throw Error("", "it is empty; 'stridesim schedule' saves a file to edit");
    if (!piece.IsMap()) throw Error(line_of(piece), "expected 'layers:' and a list of layers");
    const Arguments none;
    const Field root(piece, "", none);
    version_ = std::max(version_, schedule_version(root));
    root.allow_only({"version", "layers"});
    for (const Field& layer : list_items(root.at("layers"), "layer")) add(layer);
  }

  schedule::Pins finish(const std::string& origin) && {
    return {origin, std::move(schedule_), version_};
  }

 private:
  void add(const Field& field) {
    const std::string name = read_layer_name(field);
    within(fmt::format("layer '{}'", printable(name)), [&] {
      const auto [first, is_new] = lines_.emplace(name, line_of(field.node()));
      if (!is_new) throw field.refusal("it is listed twice, first on " + first->second);
      schedule::Layer layer = read_pinned_layer(field, name);
      steps_ += std::ssize(layer.steps);
      if (steps_ > kScheduleStepLimit) {
        throw field.refusal(fmt::format("the file has more than {} steps", kScheduleStepLimit));
      }
      group_for(field, layer).layers.push_back(std::move(layer));
    });
  }

  schedule::Group& group_for(const Field& field, const schedule::Layer& layer) {
    const bool is_joining = field.flag_or("joins", false);
    const int64_t stripes = field.integer_or("stripes", 1, 1);
    if (stripes > kStripeLimit)
      throw field.refusal(fmt::format("it has more than {} stripes", kStripeLimit));
    if ((is_joining || stripes > 1) && layer.steps.empty())
      throw field.refusal("a layer of a group needs its steps");
    if (!is_joining) return schedule_.groups.emplace_back(schedule::Group{.stripes = stripes});
    if (field.find("stripes")) throw field.refusal("only the first layer of a group has `stripes`");
    if (schedule_.groups.empty() || schedule_.groups.back().stripes == 1) {
      throw field.refusal(
          "it joins the layer before it, but that is in no group; pin all of a group, or none of "
          "it");
    }
    return schedule_.groups.back();
  }

  schedule::Schedule schedule_;
  std::map<std::string, std::string> lines_;  ///< Where each layer is listed.
  int64_t steps_ = 0;
  int64_t version_ = 0;
};

}  // namespace

schedule::Pins parse_schedule(std::string_view text, const std::string& origin) {
  ScheduleReader reader;
  within(origin, [&] {
    for_each_schedule_piece(text, [&](const YAML::Node& piece) { reader.read(piece); });
  });
  return std::move(reader).finish(origin);
}

schedule::Pins load_schedule(const std::string& path) {
  return parse_schedule(read_file(path, kScheduleLimitBytes), path);
}

}  // namespace stridesim::formats
