#include "formats/schedule_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void stridesim::fuzz::read_input(std::string_view bytes) {
  const schedule::Schedule read = formats::parse_schedule(bytes, "schedule.yaml").schedule;
  try {
    ensure(formats::parse_schedule(formats::schedule_text(read), "saved.yaml").schedule == read,
           "a saved schedule reads back as another");
  } catch (const Error& error) {
    throw InternalFault(error.what());  // To refuse its own file is no right answer.
  }
}
