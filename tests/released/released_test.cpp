// What each release stored must still open, and what it offered must still be there. Each folder
// here holds one release's files, and never changes.
#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "formats/tensor/file.hpp"
#include "tests/cli/call.hpp"
#include "tests/support/scratch.hpp"

namespace stridesim::cli {
namespace {

namespace fs = std::filesystem;
using testing::IsSupersetOf;

Words releases() {
  Words names;
  for (const fs::directory_entry& entry : fs::directory_iterator("tests/released")) {
    if (entry.is_directory()) names.push_back(entry.path().filename());
  }
  return names;
}

/// Each field as its path and its kind of value, such as "/layers/[]/cycles: number".
void collect_fields(const Json& json, const std::string& path, std::set<std::string>& fields) {
  fields.insert(path + ": " + json.type_name());
  if (!json.is_structured()) return;
  for (const auto& item : json.items()) {
    collect_fields(item.value(), path + "/" + (json.is_array() ? "[]" : item.key()), fields);
  }
}

std::set<std::string> fields_in(const std::string& path) {
  std::set<std::string> fields;
  collect_fields(Json::parse(read_file(path, kLargest)), "", fields);
  // The changelog gives the upgrade step for these.
  std::erase_if(fields, [](const std::string& field) {
    return field.find("/dma/interleave_") != std::string::npos;
  });
  return fields;
}

Words words_of(std::string_view text, char separator) {
  const std::vector<std::string_view> parts = split(trimmed(text), separator);
  return {parts.begin(), parts.end()};
}

Words lines_in(const std::string& path) { return words_of(read_file(path, kLargest), '\n'); }
Words columns_in(const std::string& path) { return words_of(lines_in(path).front(), ','); }

class Released : public testing::TestWithParam<std::string> {
 protected:
  std::string stored(const std::string& name) const {
    return "tests/released/" + GetParam() + "/" + name;
  }

  static void expect_done(const Words& words) {
    const Call done = call(words);
    EXPECT_EQ(done.status, 0) << done.err;
  }

  /// `command` was stored in a folder of that name.
  void expect_same_fields(const std::string& command, const Words& options) const {
    Words words{command, stored("net.yaml"), "--hw", stored("hardware.yaml"), "--out", out};
    words.insert(words.end(), options.begin(), options.end());
    expect_done(words);
    EXPECT_THAT(fields_in(out + "/result.json"),
                IsSupersetOf(fields_in(stored(command + "/result.json"))));
    EXPECT_THAT(columns_in(out + "/layers.csv"),
                IsSupersetOf(columns_in(stored(command + "/layers.csv"))));
    expect_done({"diff", stored(command), out, "--tolerance", "100%"});
  }

  void expect_stored_output() const {
    EXPECT_EQ(formats::load_tensor(out + "/outputs/0.npy").floats(),
              formats::load_tensor(stored("run/outputs/0.npy")).floats());
  }

  test::Scratch scratch;
  std::string out = scratch.path("out");
};

TEST_P(Released, ItsProgramGivesTheSameValues) {
  expect_done({"run", stored("net.asm"), "--input", "x=" + stored("x.npy"), "--out", out});
  expect_stored_output();
}

TEST_P(Released, ARunKeepsItsFieldsAndValues) {
  expect_same_fields("run", {"--lowering", "slice", "--input", "x=" + stored("x.npy")});
  expect_stored_output();
}

TEST_P(Released, AComparisonKeepsItsFields) { expect_same_fields("compare", {}); }

TEST_P(Released, ItsScheduleAndDescriptionsStillRun) {
  const Words run{"run", stored("net.yaml"), "--timing-only", "--hw"};
  const auto expect_runs = [&](const Words& more) {
    Words words = run;
    words.insert(words.end(), more.begin(), more.end());
    expect_done(words);
  };
  for (const fs::directory_entry& file : fs::directory_iterator(stored("shipped")))
    expect_runs({file.path()});
  if (fs::exists(stored("schedule.yaml")))
    expect_runs({stored("hardware.yaml"), "--schedule", stored("schedule.yaml")});
}

TEST_P(Released, EveryOptionIsStillOffered) {
  for (const std::string& line : lines_in(stored("options.txt"))) {
    const Words words = words_of(line, ' ');
    const std::string help = call({words.front(), "--help"}).out;
    for (const std::string& word : words)
      EXPECT_THAT(help, testing::ContainsRegex(word + "[^-a-z]"));
  }
}

// Another build never reuses points, since its cycles may differ.
TEST_P(Released, ItsSweepFolderIsAcceptedAndKeepsItsFields) {
  fs::copy(stored("sweep"), out, fs::copy_options::recursive);
  expect_done({"sweep", stored("sweep.yaml"), "--out", out});
  EXPECT_THAT(columns_in(out + "/sweep.csv"), IsSupersetOf(columns_in(stored("sweep/sweep.csv"))));
  EXPECT_EQ(lines_in(out + "/sweep.csv").size(), lines_in(stored("sweep/sweep.csv")).size());
  EXPECT_THAT(fields_in(out + "/sweep.json"), IsSupersetOf(fields_in(stored("sweep/sweep.json"))));
}

INSTANTIATE_TEST_SUITE_P(Each, Released, testing::ValuesIn(releases()),
                         [](const auto& release) { return release.param; });

}  // namespace
}  // namespace stridesim::cli
