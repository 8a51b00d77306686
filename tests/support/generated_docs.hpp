#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "base/files.hpp"

namespace stridesim::test {

/// Expects the page at `path` to hold `content` between "<!-- generated: `section` -->" and
/// "<!-- end -->". With STRIDESIM_UPDATE_DOCS=1 it writes the content there instead.
inline void expect_generated_section(const std::string& path, const std::string& section,
                                     const std::string& content) {
  std::string page = read_file(path, kLargest);
  const std::string opening = "<!-- generated: " + section + " -->\n";
  const std::size_t marker = page.find(opening);
  const std::size_t end = page.find("<!-- end -->", marker);
  ASSERT_NE(end, std::string::npos) << path << " lacks the markers of '" << section << "'";

  const std::size_t start = marker + opening.size();
  const char* update = std::getenv("STRIDESIM_UPDATE_DOCS");
  if (update != nullptr && std::string(update) == "1") {
    write_file(path, page.replace(start, end - start, content));
    return;
  }
  EXPECT_EQ(page.substr(start, end - start), content)
      << path << " is out of date; run this test with STRIDESIM_UPDATE_DOCS=1";
}

}  // namespace stridesim::test
