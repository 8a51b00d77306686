#include "report/decision.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "report/closeness.hpp"
#include "report/design_names.hpp"
#include "report/layout.hpp"
#include "report/rates_text.hpp"

namespace stridesim::report {
namespace {

namespace sweeps = studies::sweep;
using OrderedJson = nlohmann::ordered_json;

constexpr auto kSuperlatives =
    spelled("smallest", "lowest-power", "lowest-energy", "fastest", "lowest-average-power");

std::string goal_text(const sweeps::Sweep& sweep) {
  const sweeps::Goal& goal = sweep.goal.value();
  std::string text = sweep.has_rates() ? "keeps up with " : "runs ";
  text += sweep.workloads.size() == 1 ? fitted(sweep.workload_names[0], 40) : "every workload";
  if (goal.min_fps)
    text += fmt::format(" {} {} frames a second", sweep.has_rates() ? "and can reach" : "at",
                        *goal.min_fps);
  if (goal.max_area_mm2) text += fmt::format(" in {} mm²", *goal.max_area_mm2);
  if (goal.max_watts) text += fmt::format(" and draws at most {} W at full speed", *goal.max_watts);
  if (goal.max_average_watts)
    text += fmt::format(" and averages at most {} W", *goal.max_average_watts);
  return text;
}

std::string miss_text(const sweeps::Sweep& sweep, const sweeps::Margin& miss) {
  // A miss by a hair must not read as the limit itself.
  const std::string value =
      miss.factor() < 1.01 ? fmt::format("{:.6g}", miss.value) : figure_text(miss.value);
  const std::string workload =
      miss.workload ? fitted(sweep.workload_names[*miss.workload], 40) : "";
  switch (miss.requirement) {
    case sweeps::Requirement::min_fps:
      return fmt::format("{} reaches {} frames a second", workload, value);
    case sweeps::Requirement::max_watts: return fmt::format("{} draws {} W", workload, value);
    case sweeps::Requirement::max_duty:
      return fmt::format("it needs {} times the time that there is", value);
    case sweeps::Requirement::max_average_watts:
      return fmt::format("those rates take {} W on average", value);
    default: return fmt::format("it takes {} mm²", value);
  }
}

/// A smaller size is less work, so it wins for a reason that is no merit of the hardware.
std::string sizes_sentence(const sweeps::Sweep& sweep) {
  std::vector<std::string> varied;
  for (const sweeps::Axis& axis : sweep.axes) {
    for (std::size_t i = 0; i < axis.keys.size(); ++i) {
      const auto differs = [&](const auto& step) { return step[i] != axis.steps[0][i]; };
      if (sweeps::size_name_of(axis.keys[i]) && std::ranges::any_of(axis.steps, differs))
        varied.push_back(axis.keys[i]);
    }
  }
  if (varied.empty()) return "";
  return fmt::format(" A frame is one run whatever its {}, so the goal favours the smaller sizes.",
                     joined(varied, " and "));
}

std::string assumes_sentence(std::string_view subject, const std::vector<std::string>& assumed) {
  if (assumed.empty()) return "";
  return fmt::format(" {} assumes {}; check that your networks allow that.", subject,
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
    text =
        fmt::format("The {} design that {} is {}. {}{} of {} {} that goal.",
                    kSuperlatives.at(static_cast<std::size_t>(sweep.goal.value().minimise)),
                    goal_text(sweep), design_text(sweep, decision.leaders[0].rank.design),
                    decision.pruning.best_beaten ? "At least " : "", grouped(decision.meeting),
                    counted(decision.designs, "design"), decision.meeting == 1 ? "meets" : "meet");
  } else if (!decision.leaders.empty()) {
    std::vector<std::string> misses;
    for (const sweeps::Margin& miss : decision.leaders[0].misses())
      misses.push_back(miss_text(sweep, miss));
    text =
        fmt::format("No design {}. The nearest is {}, but {}.", goal_text(sweep),
                    design_text(sweep, decision.leaders[0].rank.design), joined(misses, ", and "));
  }
  if (!decision.leaders.empty())
    text += objective_sentence(sweep, decision.leaders[0]) +
            assumes_sentence(decision.meeting > 0 ? "The best design" : "That design",
                             decision.leaders[0].assumptions()) +
            sizes_sentence(sweep);
  if (decision.unfinished == 0) return text;
  return text + fmt::format(" Points are missing for {}, so a better one may be among those.",
                            counted(decision.unfinished, "design"));
}

OrderedJson goal_json(const sweeps::Sweep& sweep) {
  const sweeps::Goal& goal = sweep.goal.value();
  OrderedJson json = {{"minimise", name_of(goal.minimise)}};
  if (goal.min_fps) json["min_fps"] = *goal.min_fps;
  if (goal.max_watts) json["max_watts"] = *goal.max_watts;
  if (goal.max_area_mm2) json["max_area_mm2"] = *goal.max_area_mm2;
  if (goal.max_average_watts) json["max_average_watts"] = *goal.max_average_watts;
  for (std::size_t i = 0; i < goal.rates.size(); ++i)
    json["rates"][sweep.workload_names[i]] = goal.rates[i];
  return json;
}

/// A column for each design, since a sweep can have many axes.
std::string leaders_table(const sweeps::Sweep& sweep, const sweeps::GoalDecision& decision) {
  Table table(1);
  const auto add_row = [&](std::string title, const auto& cell_of) {
    std::vector<std::string> row{std::move(title)};
    for (const sweeps::Design& design : decision.leaders) row.push_back(cell_of(design));
    table.add(std::move(row));
  };
  const auto add_figures = [&](const char* title, auto figure) {
    add_row(title, [&](const auto& design) { return figure_text(std::invoke(figure, design)); });
  };
  add_row("", [&](const sweeps::Design& design) {
    if (decision.meeting == 0) return "Nearest";
    return &design == decision.leaders.data() ? "Best" : "Runner-up";
  });
  const std::vector<std::string> keys = sweep.keys();
  for (std::size_t i = 0; i < keys.size(); ++i) {
    add_row(fitted(keys[i], 40), [&](const sweeps::Design& design) {
      return fitted(with_unit(keys[i], values_of(sweep, design.rank.design)[i]), 16);
    });
  }
  add_figures("Area, mm²", &sweeps::Design::area_mm2);
  if (sweep.has_rates()) {
    add_figures("Duty", &sweeps::Design::duty);
    add_figures("Watts, on average", &sweeps::Design::average_watts);
  }
  add_figures("Frames a second, at least", &sweeps::Design::least_fps);
  add_figures("Watts, at most", &sweeps::Design::most_watts);
  add_row("Compiled for", objective_cell);
  return table.text();
}

}  // namespace

std::string decision_text(const sweeps::Sweep& sweep, const sweeps::GoalDecision& decision) {
  const std::string sentences = paragraph(decision_sentences(sweep, decision));
  if (decision.leaders.empty()) return sentences;
  const std::string closeness = closeness_text(sweep, decision);
  return sentences + (closeness.empty() ? "" : '\n' + paragraph(closeness)) + '\n' +
         leaders_table(sweep, decision) +
         paragraph(fmt::format("Area and power are estimates. {} is that of running without a "
                               "pause, and {}includes the DRAM's.",
                               sweep.has_rates() ? "The most power" : "Power",
                               sweep.has_rates() ? "all power " : "") +
                   assumes_sentence("A runner-up", assumed_by_runners_up(decision)));
}

OrderedJson decision_json(const sweeps::Sweep& sweep, const sweeps::GoalDecision& decision) {
  OrderedJson json = {{"goal", goal_json(sweep)},
                      {"verdict", decision_sentences(sweep, decision)},
                      {"best", nullptr},
                      {"runners_up", OrderedJson::array()},
                      {"nearest", nullptr},
                      {"misses", OrderedJson::array()},
                      {"assumes", OrderedJson::array()},
                      {"objectives", OrderedJson::object()}};
  json.update(closeness_json(sweep, decision));
  if (decision.leaders.empty()) return json;
  json[decision.meeting > 0 ? "best" : "nearest"] =
      design_json(sweep, decision.leaders[0].rank.design);
  json["assumes"] = decision.leaders[0].assumptions();
  for (std::size_t i = 0; i < sweep.workload_names.size(); ++i)
    json["objectives"][sweep.workload_names[i]] =
        name_of(decision.leaders[0].workloads[i].objective);
  for (std::size_t i = 1; i < decision.leaders.size(); ++i)
    json["runners_up"].push_back(design_json(sweep, decision.leaders[i].rank.design));
  for (const sweeps::Margin& miss : decision.leaders[0].misses())
    json["misses"].push_back(margin_json(sweep, miss));
  return json;
}

}  // namespace stridesim::report
