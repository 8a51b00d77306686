#include "report/decision.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "report/layout.hpp"
#include "report/rates_text.hpp"

namespace stridesim::report {
namespace {

namespace sweeps = studies::sweep;
using OrderedJson = nlohmann::ordered_json;

constexpr auto kSuperlatives = spelled("smallest", "lowest-power", "lowest-energy", "fastest");

std::string goal_text(const sweeps::Sweep& sweep) {
  const sweeps::Goal& goal = sweep.goal.value();
  std::string text = sweep.workloads.size() == 1 ? "runs " + fitted(sweep.workload_names[0], 40)
                                                 : "runs every workload";
  if (goal.min_fps) text += fmt::format(" at {} frames a second", *goal.min_fps);
  if (goal.max_area_mm2) text += fmt::format(" in {} mm²", *goal.max_area_mm2);
  if (goal.max_watts) text += fmt::format(" and draws at most {} W at full speed", *goal.max_watts);
  return text;
}

std::string design_text(const sweeps::Sweep& sweep, const sweeps::Design& design) {
  std::vector<std::string> settings;
  for (const std::string& key : sweep.keys())
    settings.push_back(key + "=" + design.values[settings.size()]);
  return settings.empty() ? sweep.hardware_name : joined(settings, ", ");
}

std::string miss_text(const sweeps::Sweep& sweep, const sweeps::Miss& miss) {
  // A miss by a hair must not read as the limit itself.
  const std::string value =
      miss.factor() < 1.01 ? fmt::format("{:.6g}", miss.value) : figure_text(miss.value);
  if (!miss.workload) return fmt::format("it takes {} mm²", value);
  const std::string workload = fitted(sweep.workload_names[*miss.workload], 40);
  return miss.requirement == sweeps::Requirement::min_fps
             ? fmt::format("{} reaches {} frames a second", workload, value)
             : fmt::format("{} draws {} W", workload, value);
}

std::string assumes_sentence(std::string_view subject, const std::vector<std::string>& assumed) {
  if (assumed.empty()) return "";
  return fmt::format(" {} assumes {}, which timing takes on trust.", subject,
                     joined(assumed, " and "));
}

/// Says on which workloads a design's figures are not those of a plain `run`.
std::string objective_sentence(const sweeps::Sweep& sweep, const sweeps::Design& design) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < design.workloads.size(); ++i) {
    if (design.workloads[i].objective == Objective::energy)
      names.push_back(fitted(sweep.workload_names[i], 40));
  }
  if (names.empty()) return "";
  return fmt::format(" It runs {} with --objective energy.",
                     names.size() > 1 && names.size() == design.workloads.size()
                         ? "every workload"
                         : joined(names, " and "));
}

std::string objective_cell(const sweeps::Design& design) {
  const Objective first = design.workloads.front().objective;
  const bool is_shared =
      std::ranges::count(design.workloads, first, &sweeps::Performance::objective) ==
      std::ssize(design.workloads);
  return is_shared ? std::string(name_of(first)) : "mixed";
}

/// What they assume, and the best does not.
std::vector<std::string> assumed_by_runners_up(const sweeps::GoalDecision& decision) {
  std::vector<std::string> all;
  for (const sweeps::Design& design : decision.leaders) {
    for (const std::string& assumption : design.assumptions()) {
      if (std::ranges::count(all, assumption) == 0) all.push_back(assumption);
    }
  }
  return {all.begin() + std::ssize(decision.leaders[0].assumptions()), all.end()};
}

std::string decision_sentences(const sweeps::Sweep& sweep, const sweeps::GoalDecision& decision) {
  std::string text = "No design runs every workload; sweep.csv gives the reasons.";
  if (decision.meeting > 0) {
    text = fmt::format("The {} design that {} is {}. {} of {} {} that goal.",
                       kSuperlatives.at(static_cast<std::size_t>(sweep.goal.value().minimise)),
                       goal_text(sweep), design_text(sweep, decision.leaders[0]),
                       grouped(decision.meeting), counted(decision.designs, "design"),
                       decision.meeting == 1 ? "meets" : "meet");
  } else if (!decision.leaders.empty()) {
    std::vector<std::string> misses;
    for (const sweeps::Miss& miss : decision.leaders[0].misses)
      misses.push_back(miss_text(sweep, miss));
    text = fmt::format("No design {}. The nearest is {}, but {}.", goal_text(sweep),
                       design_text(sweep, decision.leaders[0]), joined(misses, ", and "));
  }
  if (!decision.leaders.empty())
    text += objective_sentence(sweep, decision.leaders[0]) +
            assumes_sentence(decision.meeting > 0 ? "The best design" : "That design",
                             decision.leaders[0].assumptions());
  if (decision.unfinished == 0) return text;
  return text + fmt::format(" Points are missing for {}, so a better one may be among those.",
                            counted(decision.unfinished, "design"));
}

/// Numbers and truth values keep their kind.
OrderedJson values_by_key(const sweeps::Sweep& sweep, const sweeps::Design& design) {
  OrderedJson json = OrderedJson::object();
  for (const std::string& key : sweep.keys()) {
    const std::string& text = design.values[json.size()];
    const OrderedJson parsed = OrderedJson::parse(text, nullptr, /*allow_exceptions=*/false);
    json[key] = parsed.is_number() || parsed.is_boolean() ? parsed : OrderedJson(text);
  }
  return json;
}

OrderedJson goal_json(const sweeps::Goal& goal) {
  OrderedJson json = {{"minimise", name_of(goal.minimise)}};
  if (goal.min_fps) json["min_fps"] = *goal.min_fps;
  if (goal.max_watts) json["max_watts"] = *goal.max_watts;
  if (goal.max_area_mm2) json["max_area_mm2"] = *goal.max_area_mm2;
  return json;
}

}  // namespace

std::string decision_text(const sweeps::Sweep& sweep, const sweeps::GoalDecision& decision) {
  const std::string sentences = paragraph(decision_sentences(sweep, decision));
  if (decision.leaders.empty()) return sentences;
  // A column for each design, since a sweep can have many axes.
  std::vector<std::vector<std::string>> rows{{""}};
  for (const std::string& key : sweep.keys()) rows.push_back({key});
  for (const char* title :
       {"Area, mm²", "Frames a second, at least", "Watts, at most", "Compiled for"})
    rows.push_back({title});
  for (const sweeps::Design& design : decision.leaders) {
    auto row = rows.begin();
    (row++)->emplace_back(decision.meeting == 0                ? "Nearest"
                          : &design == decision.leaders.data() ? "Best"
                                                               : "Runner-up");
    for (const std::string& value : design.values) (row++)->push_back(fitted(value, 16));
    for (const double figure : {design.area_mm2, design.least_fps(), design.most_watts()})
      (row++)->push_back(figure_text(figure));
    row->push_back(objective_cell(design));
  }
  Table table(1);
  for (std::vector<std::string>& row : rows) table.add(std::move(row));
  return sentences + '\n' + table.text() +
         paragraph(
             "Area and power are estimates. Power is that of running without a pause, and includes "
             "the DRAM's." +
             assumes_sentence("A runner-up", assumed_by_runners_up(decision)));
}

OrderedJson decision_json(const sweeps::Sweep& sweep, const sweeps::GoalDecision& decision) {
  OrderedJson json = {{"goal", goal_json(sweep.goal.value())},
                      {"verdict", decision_sentences(sweep, decision)},
                      {"best", nullptr},
                      {"runners_up", OrderedJson::array()},
                      {"nearest", nullptr},
                      {"misses", OrderedJson::array()},
                      {"assumes", OrderedJson::array()},
                      {"objectives", OrderedJson::object()}};
  if (decision.leaders.empty()) return json;
  json[decision.meeting > 0 ? "best" : "nearest"] = values_by_key(sweep, decision.leaders[0]);
  json["assumes"] = decision.leaders[0].assumptions();
  for (std::size_t i = 0; i < sweep.workload_names.size(); ++i)
    json["objectives"][sweep.workload_names[i]] =
        name_of(decision.leaders[0].workloads[i].objective);
  for (std::size_t i = 1; i < decision.leaders.size(); ++i)
    json["runners_up"].push_back(values_by_key(sweep, decision.leaders[i]));
  for (const sweeps::Miss& miss : decision.leaders[0].misses) {
    json["misses"].push_back(
        {{"requirement", name_of(miss.requirement)},
         {"workload",
          miss.workload ? OrderedJson(sweep.workload_names[*miss.workload]) : OrderedJson()},
         {"value", miss.value},
         {"limit", miss.limit}});
  }
  return json;
}

}  // namespace stridesim::report
