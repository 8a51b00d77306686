#include <cmath>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "report/diff.hpp"

namespace stridesim::cli {
namespace {

struct DiffArguments {
  std::string before;
  std::string after;
  std::optional<std::string> tolerance;
  bool json = false;
};

double parse_percent(std::string_view text) {
  text = trimmed(text);
  if (text.ends_with('%')) text.remove_suffix(1);
  const double percent = parse_real(trimmed(text));
  if (std::isfinite(percent) && percent >= 0) return percent;
  throw Error("", "it takes a percentage of 0 or more, such as 2 or 2%");
}

Exit execute(const DiffArguments& arguments) {
  const double tolerance =
      within("--tolerance", [&] { return parse_percent(arguments.tolerance.value_or("1")); });
  const studies::Diff diff = studies::diff_results(arguments.before, arguments.after, tolerance);
  print(arguments.json ? report::json_text(diff) : report::terminal_text(diff));
  return diff.has_slowdown() ? Exit::comparison_failed : Exit::done;
}

}  // namespace

Command diff_command() {
  const auto arguments = std::make_shared<DiffArguments>();
  return {.name = "diff",
          .summary = "Show the cycle changes between two results, and fail on a slowdown",
          .examples = {"old new", "old.json new.json --tolerance 0.5%"},
          .options = {{"A", "",
                       "The earlier result of `run` or `compare`: its JSON, or its --out folder",
                       &arguments->before},
                      {"B", "", "The result to judge", &arguments->after},
                      {"--tolerance", "PERCENT",
                       "How much a total may grow, in percent: 2 or 2% (default 1)",
                       &arguments->tolerance},
                      json_option(arguments->json)},
          .execute = [arguments] { return execute(*arguments); }};
}

}  // namespace stridesim::cli
