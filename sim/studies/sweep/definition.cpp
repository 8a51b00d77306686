#include "studies/sweep/definition.hpp"

#include <fmt/core.h>

#include <algorithm>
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

std::string key_named(std::string_view written) {
  const std::string_view key = trimmed(written);
  return std::string(size_name_of(key) ? key : isa::find_key(written).name);
}

/// A size that is no number is a mistake in the file, whatever the design.
void check_sizes(const Axis& axis, const Field& field) {
  for (std::size_t i = 0; i < axis.keys.size(); ++i) {
    if (!size_name_of(axis.keys[i])) continue;
    for (const std::vector<std::string>& step : axis.steps) {
      if (within(axis.keys[i], [&] { return parse_integer(step[i]); }) < 0)
        throw field.refusal("a size must be 0 or more");
    }
  }
}

/// A key that is `taken` is refused at once, or a short file could repeat a long range without
/// limit.
Axis axis_of(const std::string& name, const Field& field, std::set<std::string>& taken) {
  Axis axis;
  for (const std::string_view key : split(name, '+')) {
    axis.keys.emplace_back(within(line_of(field.node()), [&] { return key_named(key); }));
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
  check_sizes(axis, field);
  return axis;
}

std::string located(const Field& field, std::string_view shipped, const std::string& folder) {
  const std::string name = field.text();
  return find_shipped(shipped, name) ? name : (std::filesystem::path(folder) / name).string();
}

double positive_figure(const Field& field) {
  const double figure = field.parsed(parse_real);
  if (!std::isfinite(figure) || figure <= 0) throw field.refusal("it must be a number above 0");
  return figure;
}

/// Gives their rates, or none.
std::vector<double> read_workloads(const Field& list, Sweep& sweep) {
  std::vector<double> rates;
  for (const Field& item : list.items()) {
    const bool is_map = item.node().IsMap();
    if (is_map) item.allow_only({"workload", "fps"});
    const Field name = is_map ? item.at("workload") : item;
    if (const auto fps = is_map ? item.find("fps") : std::nullopt) {
      if (std::ranges::count(sweep.workload_names, name.text()) > 0)
        throw name.refusal("it is listed twice; list it once, with the sum of its rates");
      rates.push_back(positive_figure(*fps));
    }
    sweep.workload_names.push_back(name.text());
    sweep.workloads.push_back(located(name, "workloads", sweep.folder));
  }
  if (!rates.empty() && rates.size() != sweep.workloads.size())
    throw list.refusal("give `fps` for every workload, or for none");
  return rates;
}

Goal goal_of(const Field& field, bool has_rates) {
  field.allow_only(
      {"min_fps", "max_watts", "max_area_mm2", "max_average_watts", "minimise", "minimize"});
  const auto limit = [&](const std::string& key) -> std::optional<double> {
    const std::optional<Field> given = field.find(key);
    return given ? std::optional(positive_figure(*given)) : std::nullopt;
  };
  Goal goal{limit("min_fps"), limit("max_watts"), limit("max_area_mm2"),
            limit("max_average_watts")};
  if (field.find("minimise") && field.find("minimize"))
    throw field.refusal("'minimise' is given twice");
  for (const char* key : {"minimise", "minimize"}) {
    if (const auto criterion = field.find(key))
      goal.minimise = criterion->parsed(parse_name<Criterion>);
  }
  if (!has_rates && (goal.max_average_watts || goal.minimise == Criterion::average_watts)) {
    throw field.refusal(
        "average power needs each workload's rate, as in `workloads: [{workload: resnet18, fps: "
        "30}]`");
  }
  return goal;
}

/// Rates are a goal in themselves: to keep up with them.
void read_goal(const Field& root, const std::vector<double>& rates, Sweep& sweep) {
  if (const auto goal = root.find("goal")) sweep.goal = goal_of(*goal, !rates.empty());
  sweep.prunes = root.flag_or("prune", false);
  if (sweep.prunes && !sweep.goal)
    throw root.at("prune").refusal("it needs a `goal` to rule designs out by");
  if (rates.empty()) return;
  sweep.goal = sweep.goal.value_or(Goal());
  sweep.goal->rates = rates;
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

std::optional<std::string> size_name_of(std::string_view key) {
  constexpr std::string_view kPrefix = "dim.";
  if (!key.starts_with(kPrefix)) return std::nullopt;
  return std::string(key.substr(kPrefix.size()));
}

std::vector<std::string> Sweep::keys() const {
  std::vector<std::string> names;
  for (const Axis& axis : axes) names.insert(names.end(), axis.keys.begin(), axis.keys.end());
  return names;
}

int64_t Sweep::design_count() const {
  int64_t count = 1;
  for (const Axis& axis : axes) count = saturating_mul(count, std::ssize(axis.steps));
  return count;
}

int64_t Sweep::point_count() const {
  return saturating_mul(design_count(), std::ssize(workloads) * std::ssize(lowerings));
}

std::vector<int64_t> Sweep::points_of(int64_t design) const {
  std::vector<int64_t> points;
  for (int64_t workload = 0; workload < std::ssize(workloads); ++workload) {
    const int64_t first = (workload * design_count() + design) * std::ssize(lowerings);
    for (int64_t i = 0; i < std::ssize(lowerings); ++i) points.push_back(first + i);
  }
  return points;
}

Point Sweep::point(int64_t index) const {
  int64_t span = point_count() / std::ssize(workloads);
  Point result{.index = index,
               .workload = static_cast<std::size_t>(index / span),
               .lowering = lowerings[index % std::ssize(lowerings)],
               .objective = objective.value_or(Objective::cycles),
               .hardware = hardware};
  for (const Axis& axis : axes) {
    span /= std::ssize(axis.steps);
    take_step(axis, index / span % std::ssize(axis.steps), result);
  }
  return result;
}

void Sweep::take_step(const Axis& axis, std::size_t step, Point& point) const {
  for (std::size_t i = 0; i < axis.keys.size(); ++i) {
    const std::string& text = axis.steps[step][i];
    if (const auto name = size_name_of(axis.keys[i])) {
      point.sizes[*name] = parse_integer(text);
      point.values.push_back(std::to_string(point.sizes[*name]));
      continue;
    }
    try {
      formats::set_key_from(folder, point.hardware, axis.keys[i], text);
      const std::string held = isa::to_text(isa::find_key(axis.keys[i]).get(point.hardware));
      const bool is_device_file = held.starts_with('{');  // Its path says more than its figures.
      point.values.push_back(is_device_file ? text : held);
    } catch (const Error& error) {
      point.invalid = error.what();
      point.values.push_back(text);
    }
  }
}

Point Sweep::reference_for(Point point) const {
  point.lowering = Lowering::none;
  point.hardware.conv_large_stride = reference.value();
  point.hardware.remove_window_limits();
  return point;
}

Sweep parse_sweep(std::string_view text, const std::string& folder) {
  const formats::Arguments none;
  const Field root(parse_yaml(text), "", none);
  root.allow_only({"version", "description", "workloads", "hardware", "lowerings", "precision",
                   "objective", "reference", "values", "trials", "timeout_seconds", "axes", "goal",
                   "prune"});
  Sweep sweep;
  sweep.folder = folder;
  const std::vector<double> rates = read_workloads(root.at("workloads"), sweep);
  const std::optional<Field> hardware = root.find("hardware");
  if (hardware) sweep.hardware_name = located(*hardware, "configs/hardware", folder);
  const auto warn = [&](const std::string& warning) { sweep.warnings.push_back(warning); };
  sweep.hardware = within(hardware ? line_of(hardware->node()) + ": hardware" : "hardware",
                          [&] { return formats::load_hardware(sweep.hardware_name, warn); });
  read_settings(root, sweep);
  read_goal(root, rates, sweep);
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
