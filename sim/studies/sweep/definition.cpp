#include "studies/sweep/definition.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <set>

#include "base/files.hpp"
#include "base/shipped.hpp"
#include "base/text.hpp"
#include "formats/hardware_file.hpp"
#include "formats/yaml/fields.hpp"
#include "isa/hardware/keys.hpp"

namespace stridesim::studies::sweep {
namespace {

using formats::Field;

constexpr int64_t kStepLimit = 100'000;

/// A range's figure, in the key's own spelling (such as 512KiB) if the key takes it.
double figure_of(const Field& field, const std::string& key) {
  isa::Hardware hardware;
  try {
    isa::set_key(hardware, key, field.text());
    return parse_real(isa::to_text(isa::find_key(key).get(hardware)));
  } catch (const Error&) {
    return field.parsed(parse_real);
  }
}

std::vector<std::string> expand_range(const Field& range, const std::string& key) {
  range.allow_only({"from", "to", "step", "times"});
  const std::optional<Field> times = range.find("times");
  const std::optional<Field> step = range.find("step");
  if (times.has_value() == step.has_value()) throw range.refusal("give either 'step' or 'times'");
  const double factor = times ? times->parsed(parse_real) : 1;
  const double increment = step ? figure_of(*step, key) : 0;
  const double last = figure_of(range.at("to"), key) * (1 + 1e-12);  // 0.1 has no exact form.

  std::vector<std::string> values;
  double value = figure_of(range.at("from"), key);
  while (value <= last) {
    values.push_back(fmt::format("{:.12g}", value));
    const double next = value * factor + increment;
    if (!(next > value) || std::ssize(values) > kStepLimit) {
      throw range.refusal(fmt::format("a range must rise, in at most {} steps", kStepLimit));
    }
    value = next;
  }
  return values;
}

/// A single value serves all of an axis's keys.
std::vector<std::string> step_of(const Field& field, std::size_t keys) {
  std::vector<std::string> values;
  for (const Field& item : field.items()) values.push_back(item.text());
  if (keys == 1) return {joined(values, ",")};
  if (values.size() == 1) values.resize(keys, std::string(values.front()));
  if (values.size() != keys) throw field.refusal(fmt::format("a step needs 1 or {} values", keys));
  return values;
}

/// A key that is `taken` is refused at once, or a short file could repeat a long range without
/// limit.
Axis axis_of(const std::string& name, const Field& field, std::set<std::string>& taken) {
  Axis axis;
  for (const std::string_view key : split(name, '+')) {
    axis.keys.emplace_back(within(line_of(field.node()), [&] { return isa::find_key(key).name; }));
    if (!taken.insert(axis.keys.back()).second) throw Error(axis.keys.back(), "it is on two axes");
  }
  if (field.node().IsMap()) {
    for (const std::string& value : expand_range(field, axis.keys.front())) {
      axis.steps.emplace_back(axis.keys.size(), value);
    }
  } else {
    for (const Field& item : field.items()) axis.steps.push_back(step_of(item, axis.keys.size()));
  }
  if (axis.steps.empty()) throw field.refusal("the axis has no values");
  return axis;
}

std::string located(const Field& field, std::string_view shipped, const std::string& folder) {
  const std::string name = field.text();
  return find_shipped(shipped, name) ? name : (std::filesystem::path(folder) / name).string();
}

Goal goal_of(const Field& field) {
  field.allow_only({"min_fps", "max_watts", "max_area_mm2", "minimise", "minimize"});
  const auto limit = [&](const std::string& key) -> std::optional<double> {
    const std::optional<Field> given = field.find(key);
    if (!given) return std::nullopt;
    const double figure = given->parsed(parse_real);
    if (!std::isfinite(figure) || figure <= 0) throw given->refusal("it must be a number above 0");
    return figure;
  };
  Goal goal{limit("min_fps"), limit("max_watts"), limit("max_area_mm2")};
  if (field.find("minimise") && field.find("minimize"))
    throw field.refusal("'minimise' is given twice");
  for (const char* key : {"minimise", "minimize"}) {
    if (const auto criterion = field.find(key))
      goal.minimise = criterion->parsed(parse_name<Criterion>);
  }
  return goal;
}

void read_settings(const Field& root, Sweep& sweep) {
  if (const auto lowerings = root.find("lowerings")) {
    sweep.lowerings.clear();
    for (const Field& item : lowerings->items()) {
      sweep.lowerings.push_back(item.parsed(parse_name<Lowering>));
    }
  }
  if (const auto precision = root.find("precision")) {
    sweep.precision = precision->parsed(parse_name<Precision>);
  }
  if (const auto objective = root.find("objective")) {
    sweep.objective = objective->parsed(parse_name<Objective>);
  }
  if (const auto reference = root.find("reference")) {
    sweep.reference = reference->parsed(parse_name<isa::LargeStride>);
    if (sweep.reference == isa::LargeStride::none) sweep.reference.reset();
  }
  if (const auto goal = root.find("goal")) sweep.goal = goal_of(*goal);
  sweep.with_values = root.flag_or("values", false);
  sweep.with_trials = root.flag_or("trials", true);
  sweep.timeout_seconds = root.integer_or("timeout_seconds", 1, sweep.timeout_seconds);
  if (root.integer_or("version", 1, 1) > 1) throw Error("version", "only version 1 can be read");
}

void check_whole(const Sweep& sweep) {
  if (sweep.point_count() == 0) throw Error("", "it needs a workload and a lowering");
  if (sweep.point_count() > kPointLimit) {
    throw Error("", fmt::format("it has more than the limit of {} points", kPointLimit));
  }
}

std::string text_of_sweep(const std::string& name_or_path) {
  if (const auto text = find_shipped("configs/sweeps", name_or_path)) return std::string(*text);
  if (name_or_path != kStandardInput) return read_file(name_or_path, kYamlLimitBytes);
  std::string text;
  for (int letter = 0; (letter = std::getchar()) != EOF; text += static_cast<char>(letter)) {
    if (std::ssize(text) == kYamlLimitBytes)
      throw Error("standard input", fmt::format("the limit is {} bytes", kYamlLimitBytes));
  }
  if (std::ferror(stdin) != 0) throw Error("standard input", "cannot read it");
  return text;
}

}  // namespace

std::vector<std::string> Sweep::keys() const {
  std::vector<std::string> names;
  for (const Axis& axis : axes) names.insert(names.end(), axis.keys.begin(), axis.keys.end());
  return names;
}

int64_t Sweep::point_count() const {
  int64_t count = std::ssize(workloads) * std::ssize(lowerings);
  for (const Axis& axis : axes) count = saturating_mul(count, std::ssize(axis.steps));
  return count;
}

Point Sweep::point(int64_t index) const {
  int64_t span = point_count() / std::ssize(workloads);
  Point result{.workload = static_cast<std::size_t>(index / span),
               .lowering = lowerings[index % std::ssize(lowerings)],
               .objective = objective.value_or(Objective::cycles),
               .hardware = hardware};
  for (const Axis& axis : axes) {
    span /= std::ssize(axis.steps);
    const std::vector<std::string>& step = axis.steps[index / span % std::ssize(axis.steps)];
    for (std::size_t i = 0; i < step.size(); ++i) {
      try {
        formats::set_key_from(folder, result.hardware, axis.keys[i], step[i]);
        const std::string held = isa::to_text(isa::find_key(axis.keys[i]).get(result.hardware));
        const bool is_device_file = held.starts_with('{');  // Its path says more than its figures.
        result.values.push_back(is_device_file ? step[i] : held);
      } catch (const Error& error) {
        result.invalid = error.what();
        result.values.push_back(step[i]);
      }
    }
  }
  return result;
}

Point Sweep::reference_for(Point point) const {
  point.lowering = Lowering::none;
  point.hardware.conv_large_stride = reference.value();
  return point;
}

Sweep parse_sweep(std::string_view text, const std::string& folder) {
  const formats::Arguments none;
  const Field root(parse_yaml(text), "", none);
  root.allow_only({"version", "description", "workloads", "hardware", "lowerings", "precision",
                   "objective", "reference", "values", "trials", "timeout_seconds", "axes",
                   "goal"});
  Sweep sweep;
  sweep.folder = folder;
  for (const Field& item : root.at("workloads").items()) {
    sweep.workload_names.push_back(item.text());
    sweep.workloads.push_back(located(item, "workloads", folder));
  }
  const std::optional<Field> hardware = root.find("hardware");
  if (hardware) sweep.hardware_name = located(*hardware, "configs/hardware", folder);
  const auto warn = [&](const std::string& warning) { sweep.warnings.push_back(warning); };
  sweep.hardware = within(hardware ? line_of(hardware->node()) + ": hardware" : "hardware",
                          [&] { return formats::load_hardware(sweep.hardware_name, warn); });
  read_settings(root, sweep);
  if (const auto axes = root.find("axes")) {
    std::set<std::string> taken;
    for (const auto& [name, field] : axes->entries()) {
      sweep.axes.push_back(axis_of(name, field, taken));
    }
  }
  check_whole(sweep);
  return sweep;
}

Sweep load_sweep(const std::string& name_or_path) {
  const std::string text = text_of_sweep(name_or_path);
  return within(name_or_path == kStandardInput ? "the sweep" : name_or_path, [&] {
    return parse_sweep(text, std::filesystem::path(name_or_path).parent_path());
  });
}

}  // namespace stridesim::studies::sweep
