#include "report/junit.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"
#include "report/json.hpp"

namespace stridesim::report {
namespace {

using Outcome = JunitCase::Outcome;

constexpr std::string_view kReplacementCharacter = "\uFFFD";

/// XML has no way to write bytes that are not UTF-8, most control characters, U+FFFE or U+FFFF.
std::string xml_escaped(std::string_view text) {
  const std::string utf8 = nlohmann::ordered_json::parse(dumped(text));
  std::string escaped;
  for (const char c : utf8) {
    if (std::string_view("<>&\"\t\n\r").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else if (static_cast<unsigned char>(c) < ' ') {
      escaped += kReplacementCharacter;
    } else {
      escaped += c;
    }
    if (escaped.ends_with("\uFFFE") || escaped.ends_with("\uFFFF")) {
      escaped.replace(escaped.size() - kReplacementCharacter.size(), std::string::npos,
                      kReplacementCharacter);
    }
  }
  return escaped;
}

std::string outcome_element(const JunitCase& test) {
  if (test.outcome == Outcome::passed) return "";
  constexpr auto kTags = spelled("", "failure", "error", "skipped");
  return fmt::format("<{0} message=\"{1}\">{2}</{0}>",
                     kTags.at(static_cast<std::size_t>(test.outcome)), xml_escaped(test.message),
                     xml_escaped(test.details));
}

}  // namespace

std::string junit_suite(std::string_view name, const std::vector<JunitCase>& cases) {
  const auto count = [&](Outcome outcome) {
    return std::ranges::count(cases, outcome, &JunitCase::outcome);
  };
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
      xml_escaped(name), cases.size(), count(Outcome::failure), count(Outcome::error),
      count(Outcome::skipped));
  for (const JunitCase& test : cases) {
    text += fmt::format("  <testcase classname=\"{}\" name=\"{}\">{}</testcase>\n",
                        xml_escaped(test.group), xml_escaped(test.name), outcome_element(test));
  }
  return text + "</testsuite>\n";
}

}  // namespace stridesim::report
