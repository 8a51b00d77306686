#include "report/closeness.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "report/design_names.hpp"
#include "report/rates_text.hpp"

namespace stridesim::report {
namespace {

namespace sweeps = studies::sweep;
using sweeps::Estimates;

// By requirement.
constexpr auto kLimitedFigures =
    spelled("speed", "power", "area", "the time available", "average power");

std::string margins_sentence(const sweeps::Design& best) {
  std::vector<std::string> parts;
  for (const sweeps::Margin& margin : best.least_margins()) {
    parts.push_back(fmt::format("{}% on {}", figure_text(100 * margin.share()),
                                kLimitedFigures.at(static_cast<std::size_t>(margin.requirement))));
  }
  return fmt::format("Its {} {}. ", parts.size() == 1 ? "margin is" : "margins are",
                     joined(parts, " and "));
}

std::string winner_clause(const sweeps::Sweep& sweep, const sweeps::GoalDecision& decision,
                          Estimates estimates) {
  if (decision.pruning.is_open[estimates]) return "only a sweep without pruning can tell what wins";
  const std::optional<int64_t> winner = decision.winners[estimates];
  const std::optional<int64_t> best = decision.winners[Estimates::right];
  if (!winner) return "no design meets the goal";
  if (winner == best) return "the best design still wins";
  return fmt::format("the winner {} {}", best ? "has" : "is", design_text(sweep, *winner, best));
}

}  // namespace

std::string closeness_text(const sweeps::Sweep& sweep, const sweeps::GoalDecision& decision) {
  if (decision.leaders.empty() || decision.leaders[0].margins.empty()) return "";
  const std::string errors =
      fmt::format("The estimates may be off by {:g}% in power, {:g}% in area and {:g}% in time.",
                  100 * sweeps::kPowerError, 100 * sweeps::kAreaError, 100 * sweeps::kTimeError);
  const std::string if_high = winner_clause(sweep, decision, Estimates::too_high);
  if (decision.meeting == 0)
    return fmt::format("{} If they are that much too high, {}.", errors, if_high);
  const std::string if_low = winner_clause(sweep, decision, Estimates::too_low);
  return margins_sentence(decision.leaders[0]) + errors +
         (if_low == if_high
              ? fmt::format(" Whether they are that much too low or too high, {}.", if_low)
              : fmt::format(" If they are that much too low, {}; if too high, {}.", if_low,
                            if_high));
}

nlohmann::ordered_json margin_json(const sweeps::Sweep& sweep, const sweeps::Margin& margin) {
  nlohmann::ordered_json json = {{"requirement", name_of(margin.requirement)},
                                 {"workload", nullptr},
                                 {"value", margin.value},
                                 {"limit", margin.limit},
                                 {"margin", margin.share()}};
  if (margin.workload) json["workload"] = sweep.workload_names[*margin.workload];
  return json;
}

nlohmann::ordered_json closeness_json(const sweeps::Sweep& sweep,
                                      const sweeps::GoalDecision& decision) {
  nlohmann::ordered_json json = {{"closeness", closeness_text(sweep, decision)},
                                 {"margins", nlohmann::ordered_json::array()},
                                 {"estimate_errors",
                                  {{"power", sweeps::kPowerError},
                                   {"area", sweeps::kAreaError},
                                   {"time", sweeps::kTimeError}}}};
  if (!decision.leaders.empty()) {
    for (const sweeps::Margin& margin : decision.leaders[0].least_margins())
      json["margins"].push_back(margin_json(sweep, margin));
  }
  for (const Estimates estimates : {Estimates::too_low, Estimates::too_high}) {
    const std::optional<int64_t> winner = decision.winners[estimates];
    json[fmt::format("if_{}", name_of(estimates))] = {
        {"known", !decision.pruning.is_open[estimates]},
        {"best", winner ? design_json(sweep, *winner) : nlohmann::ordered_json()}};
  }
  return json;
}

}  // namespace stridesim::report
