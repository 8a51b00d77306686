#include "report/junit.hpp"

#include <gmock/gmock.h>

namespace stridesim::report {
namespace {

TEST(JUnit, HoldsOnlyWhatXmlAllows) {
  const auto expect_name = [](const std::string& name, const std::string& written) {
    const std::string xml =
        junit_suite(name, {{name, name, JunitCase::Outcome::error, name, name}});
    for (const char* place :
         {"<testsuite name=\"", "classname=\"", "\" name=\"", "message=\"", "\">"})
      EXPECT_THAT(xml, testing::HasSubstr(place + ("[" + written + "]")));
  };
  expect_name("[é模型😀\\]", "é模型😀\\");
  expect_name("[a\tb\nc]", "a&#9;b&#10;c");  // A reader would turn these into spaces.
  expect_name("[\xff]", "\uFFFD");
  expect_name("[\xe6\xa8]", "\uFFFD");                  // Cut short.
  expect_name("[\xed\xa0\x80]", "\uFFFD\uFFFD\uFFFD");  // A surrogate.
  expect_name("[\xef\xbf\xbe\xef\xbf\xbf]", "\uFFFD\uFFFD");
  expect_name(std::string("[\0\x1b]", 4), "\uFFFD\uFFFD");
}

}  // namespace
}  // namespace stridesim::report
