#include "formats/schedule_file/step.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/schedule_file/slots.hpp"

namespace stridesim::formats {
namespace {

constexpr int64_t kLargestPlanNumber = int64_t{1} << 32;

constexpr auto kConvPlanKeys = spelled("tile", "outer", "slots", "fetch", "band");

int64_t plan_number(const Field& field, int64_t least,
                    int64_t (*parse)(std::string_view) = parse_integer) {
  const int64_t number = field.parsed(parse);
  if (number >= least && number <= kLargestPlanNumber) return number;
  throw field.refusal(fmt::format("{} is out of range; it takes {} to {}", field.text(), least,
                                  kLargestPlanNumber));
}

/// A bare number is refused, because in a workload it stands for every axis.
schedule::PerPixelAxis<int64_t> read_axes(const Field& field) {
  const std::size_t count = field.node().IsSequence() ? field.node().size() : 0;
  if (count < 1 || count > schedule::kPixelAxes) {
    throw field.refusal(
        "expected a list such as [7, 56]: batch, depth, height and width, with or without the "
        "leading 1s");
  }
  schedule::PerPixelAxis<int64_t> sizes{1, 1, 1, 1};
  std::size_t axis = sizes.size() - count;
  for (const Field& size : field.items()) sizes.at(axis++) = plan_number(size, 1);
  return sizes;
}

schedule::ConvTile read_tile(const Field& field) {
  field.allow_only({"pixels", "groups", "filters", "channels", "taps"});
  schedule::ConvTile tile;
  tile.pixels = read_axes(field.at("pixels"));
  if (const auto groups = field.find("groups")) tile.columns.groups = plan_number(*groups, 1);
  tile.columns.filters = plan_number(field.at("filters"), 1);
  tile.reduction.channels = plan_number(field.at("channels"), 1);
  if (const auto taps = field.find("taps")) tile.reduction.taps = read_axes(*taps);
  return tile;
}

schedule::Slots read_slots(const Field& field) {
  Keys keys;
  for (const SlotKey& key : kSlotKeys) keys.push_back(key.name);
  field.allow_only(keys);
  schedule::Slots slots;
  for (const auto& [name, count] : kSlotKeys) {
    if (const auto given = field.find(name)) slots.*count = plan_number(*given, 0);
  }
  return slots;
}

schedule::ConvPlan read_conv_plan(const Field& step) {
  if (const auto bytes = step.find("buffer_bytes")) {
    throw bytes->refusal("a conv step does not take it; its tile and slots set its buffers");
  }
  schedule::ConvPlan plan;
  plan.tile = read_tile(step.at("tile"));
  plan.outer = step.at("outer").parsed(parse_name<schedule::Outer>);
  if (const auto slots = step.find("slots")) plan.slots = read_slots(*slots);
  if (const auto fetch = step.find("fetch")) {
    plan.fetch = fetch->parsed(parse_name<schedule::Fetch>);
  }
  if (const auto band = step.find("band")) plan.band = read_axes(*band);
  return plan;
}

schedule::StreamPlan read_stream_plan(const Field& step, schedule::StepKind kind) {
  for (const std::string_view key : kConvPlanKeys) {
    if (const auto field = step.find(key)) {
      throw field->refusal(
          fmt::format("only a conv step takes it; a {} step takes buffer_bytes", name_of(kind)));
    }
  }
  return {plan_number(step.at("buffer_bytes"), 1, parse_bytes)};
}

schedule::CoreSplit read_split(const Field& step) {
  schedule::CoreSplit split;
  if (const auto cores = step.find("cores")) split.cores = plan_number(*cores, 1);
  if (const auto by = step.find("split")) {
    if (!step.find("cores")) throw by->refusal("a split needs `cores`");
    const schedule::SplitBy axis = by->parsed(parse_name<schedule::SplitBy>);
    if (split.cores > 1) split.by = axis;
  }
  return split;
}

}  // namespace

schedule::Step read_schedule_step(const Field& step) {
  Keys keys{"kind", "result", "buffer_bytes", "cores", "split"};
  keys.insert(keys.end(), kConvPlanKeys.begin(), kConvPlanKeys.end());
  step.allow_only(keys);
  const auto kind = step.at("kind").parsed(parse_name<schedule::StepKind>);
  const schedule::Plan plan = is_on_engine(kind) ? schedule::Plan(read_conv_plan(step))
                                                 : schedule::Plan(read_stream_plan(step, kind));
  return {kind, step.at("result").parsed(parse_name<schedule::Home>), plan, read_split(step)};
}

}  // namespace stridesim::formats
