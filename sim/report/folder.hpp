#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "runner/result.hpp"
#include "studies/comparison.hpp"

namespace stridesim::report {

/// The folder that --out names. Writing replaces an earlier run's files and touches no others.
/// result.json goes first and comes last, so the files beside one are always its own.
class OutputFolder {
 public:
  /// Claims the files of any result and the earlier one's outputs, before the inputs are read.
  static void claim_files(const std::filesystem::path& root);

  /// Makes the folder and refuses one that cannot be written, before any time goes to a run.
  explicit OutputFolder(const std::string& path);

  /// Claims a run's own outputs, once their number is known.
  void claim_outputs(std::size_t count) const;

  /// Gives the text of result.json, which also lists the outputs' files.
  std::string write(const runner::Result& result) const;
  void write(const studies::Comparison& comparison) const;
  void write(std::span<const studies::Comparison> comparisons) const;

 private:
  void remove_earlier_result(std::size_t output_count) const;

  std::filesystem::path root_;
};

}  // namespace stridesim::report
