#include "report/html.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace stridesim::report {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(HtmlPage, ANameCannotEndTheScriptOrStartAComment) {
  const std::string page = html_page(R"({"name":"</script><!--<b>{{result}}"})");
  EXPECT_THAT(page, HasSubstr(R"(>{"name":"\u003c/script>\u003c!--\u003cb>{{result}}"}</script>)"));
  EXPECT_THAT(page, Not(HasSubstr("<!--")));
}

TEST(HtmlPage, CarriesItsLibraryWithTheLicenceNoticeAndLinksToNothing) {
  const std::string page = html_page("{}");
  EXPECT_THAT(page, HasSubstr("Chart.js Contributors"));
  EXPECT_THAT(page, HasSubstr("MIT License"));
  EXPECT_THAT(page, Not(HasSubstr(" src=")));
  EXPECT_THAT(page, Not(HasSubstr(" href=")));
}

}  // namespace
}  // namespace stridesim::report
