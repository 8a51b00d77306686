#pragma once

#include <string>
#include <string_view>

namespace stridesim::report {

/// report.html for the JSON of a run, a comparison or a sweep: one file that needs no network.
/// The scripts in page/ draw it from that JSON alone.
std::string html_page(std::string_view json_text);

/// The page with {{result}} where the JSON goes. cmake/report_page.cmake defines it.
std::string_view html_template();

}  // namespace stridesim::report
