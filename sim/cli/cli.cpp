#include "cli/cli.hpp"

#include <fmt/core.h>
#include <CLI/CLI.hpp>

#include <new>

#include "base/error.hpp"
#include "base/file_guard.hpp"
#include "base/names.hpp"
#include "base/overloaded.hpp"
#include "base/shipped.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"

namespace stridesim::cli {
namespace {

std::vector<Command> all_commands() {
  return {compare_command(), run_command(),      check_command(),   lower_command(),
          verify_command(),  schedule_command(), compile_command(), diff_command(),
          regress_command(), sweep_command(),    replay_command(),  list_command()};
}

void declare(CLI::App& parser, const Option& option) {
  const std::string& names = option.names;
  CLI::Option* declared = std::visit(
      Overloaded{
          [&](bool* flag) { return parser.add_flag(names, *flag); },
          [&](std::string* value) { return parser.add_option(names, *value)->required(); },
          [&](std::optional<std::string>* value) {
            return parser.add_option_function<std::string>(
                names, [value](const std::string& text) { *value = text; });
          },
          [&](std::vector<std::string>* values) {
            const bool is_positional = !names.starts_with('-');
            return parser.add_option(names, *values)->allow_extra_args(is_positional);
          },
      },
      option.target);
  declared->description(option.help)
      ->option_text(option.placeholder.empty() ? " " : option.placeholder);
}

void declare(CLI::App& parser, const std::vector<Command>& commands) {
  std::string first_examples;
  for (const Command& command : commands) {
    CLI::App& subparser = *parser.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) declare(subparser, option);
    std::vector<std::string> lines;
    for (const std::string& example : command.examples) {
      lines.push_back(fmt::format("\n  stridesim {}", trimmed(command.name + " " + example)));
    }
    subparser.footer(fmt::format("Examples:{}", joined(lines, "")));
    first_examples += lines.front();
  }
  parser.footer(fmt::format(
      "Examples:{}\n\nExit status: 0 done, 1 a comparison failed, 2 refused, 70 an internal fault.",
      first_examples));
  parser.set_version_flag("--version", fmt::format("stridesim {}", version()));
  parser.require_subcommand(0, 1);
}

void require_known(std::string_view word, const std::vector<Command>& commands) {
  std::vector<std::string_view> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  throw Error("", fmt::format("'{}' is not a command ({}){}", word, joined(names, ", "),
                              suggestion(word, names)));
}

Exit dispatch(int argc, const char* const* argv) {
  record_command_line({argv, argv + argc});
  const std::vector<Command> commands = all_commands();
  if (argc > 1) require_known(argv[1], commands);
  CLI::App parser("A cycle-approximate NPU simulator with real tensor values.", "stridesim");
  declare(parser, commands);
  try {
    parser.parse(argc, argv);
  } catch (const CLI::Success& request) {  // For the help or the version.
    parser.exit(request);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    throw Error("", fmt::format("{}; see --help", error.what()));
  }
  for (const Command& command : commands) {
    if (parser.got_subcommand(command.name)) return command.execute();
  }
  throw Error("", "name a command\n\n" + parser.help());
}

}  // namespace

int run(int argc, const char* const* argv) {
  Exit status = Exit::refused;
  try {
    with_file_guard([&] { status = dispatch(argc, argv); });
  } catch (const Error& error) {
    complain("error", error.what());
  } catch (const std::bad_alloc&) {
    complain("error", "out of memory; --timing-only needs much less");
  } catch (const std::exception& fault) {
    complain("internal fault", fault.what());
    status = Exit::internal_fault;
  }
  return static_cast<int>(status);
}

}  // namespace stridesim::cli
