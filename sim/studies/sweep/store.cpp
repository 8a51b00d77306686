#include "studies/sweep/store.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "isa/hardware/keys.hpp"
#include "studies/sweep/hash.hpp"

namespace stridesim::studies::sweep {
namespace {

constexpr int64_t kRecordLimitBytes = int64_t{1} << 26;

std::string hash_of_this_program() {
  const std::string path = "/proc/self/exe";  // The running file, even if its name has another now.
  return hash_of_parts([&](const ByteSink& sink) {
    std::ifstream file(path, std::ios::binary);
    std::string part(std::size_t{1} << 18, '\0');
    while (file.read(part.data(), std::ssize(part)).gcount() > 0)
      sink(std::string_view(part).substr(0, file.gcount()));
    if (!file.eof()) throw Error(path, "cannot read it");
  });
}

Fingerprint key_fingerprint(const isa::HardwareKey& key, const isa::Hardware& hardware) {
  return short_hash_of(fmt::format("{}={}", key.name, isa::to_text(key.get(hardware))));
}

}  // namespace

Fingerprint fingerprint_of(const isa::Hardware& hardware) {
  Fingerprint sum = 0;
  for (const isa::HardwareKey& key : isa::hardware_keys()) sum += key_fingerprint(key, hardware);
  return sum;
}

Fingerprint fingerprint_of(const isa::Hardware& hardware, std::string_view key) {
  return key_fingerprint(isa::find_key(key), hardware);
}

Store::Store(const Sweep& sweep, const std::vector<Workload>& workloads, const std::string& folder)
    : folder_(folder) {
  const std::string program = hash_of_this_program();  // Shipped files are part of it.
  for (const Workload& workload : workloads) {
    workload_hashes_.push_back(
        hash_of(fmt::format("{} {} {} {} {}", program, name_of(sweep.precision), sweep.with_values,
                            sweep.with_trials, workload.hash)));
    size_names_.push_back(workload.size_names);
  }
}

std::string Store::key_of(const Point& point) const {
  std::string text = fmt::format("{} {} {}", workload_hashes_[point.workload],
                                 name_of(point.lowering), name_of(point.objective));
  for (const isa::HardwareKey& key : isa::hardware_keys()) {
    text += "\n" + isa::to_text(key.get(point.hardware));
  }
  for (const auto& [name, size] : sizes_among(point.sizes, size_names_[point.workload]))
    text += fmt::format("\n{}={}", name, size);
  return hash_of(text);
}

Record Store::find(const Point& point) const {
  if (!point.invalid.empty()) return {Status::invalid, point.invalid};
  try {
    const auto json = nlohmann::json::parse(read_own_file(path_of(point), kRecordLimitBytes));
    Record record{parse_name<Status>(json.at("status").get<std::string>()), json.at("reason")};
    for (const runner::CounterField& field : runner::kCounterFields) {
      json.at(std::string(field.name)).get_to(record.total.*field.member);
    }
    json.at("cycle_causes").get_to(record.total.cycle_causes.values);
    json.at("assumptions").get_to(record.assumptions);
    json.at("warnings").get_to(record.warnings);
    json.at("lower_bound_cycles").get_to(record.lower_bound_cycles);
    return record;
  } catch (const Error&) {
    return {};
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

void Store::save(const Point& point, const Record& record) const {
  nlohmann::json json = {{"status", name_of(record.status)},
                         {"reason", record.reason},
                         {"assumptions", record.assumptions},
                         {"warnings", record.warnings},
                         {"lower_bound_cycles", record.lower_bound_cycles},
                         {"cycle_causes", record.total.cycle_causes.values}};
  for (const runner::CounterField& field : runner::kCounterFields) {
    json[std::string(field.name)] = record.total.*field.member;
  }
  write_file(path_of(point), json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

std::unordered_set<Fingerprint> Store::fingerprints() const {
  std::unordered_set<Fingerprint> found;
  std::error_code unreadable;  // What cannot be listed counts as missing.
  for (const auto& part : std::filesystem::directory_iterator(folder_ / "points", unreadable)) {
    for (const auto& file : std::filesystem::directory_iterator(part, unreadable)) {
      const std::string name = file.path().filename();
      Fingerprint fingerprint = 0;
      std::from_chars(name.data(), name.data() + name.size(), fingerprint, 16);
      found.insert(fingerprint);
    }
  }
  return found;
}

std::filesystem::path Store::path_of(const Point& point) const {
  const std::string key = key_of(point);
  return folder_ / "points" / key.substr(0, 2) /
         fmt::format("{:016x}-{}.json", fingerprint_of(point.hardware), key.substr(2));
}

}  // namespace stridesim::studies::sweep
