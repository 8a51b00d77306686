#include "report/html.hpp"

#include "base/error.hpp"

namespace stridesim::report {

std::string html_page(std::string_view json_text) {
  constexpr std::string_view kSlot = "{{result}}";
  const std::string_view frame = html_template();
  const std::size_t slot = frame.find(kSlot);
  ensure(slot != std::string_view::npos, "the page has a place for the result");

  std::string page(frame.substr(0, slot));
  // JSON has '<' only inside strings, and without it no name can end the script element.
  for (const char character : json_text) {
    if (character == '<') {
      page += "\\u003c";
    } else {
      page += character;
    }
  }
  return page.append(frame.substr(slot + kSlot.size()));
}

}  // namespace stridesim::report
