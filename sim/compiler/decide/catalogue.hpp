#pragma once

#include <map>

#include "compiler/decide/front.hpp"
#include "compiler/steps/kept_tensors.hpp"

namespace stridesim::compiler {

/// The fronts of steps on one hardware. Networks repeat their layers, so equal steps share a search.
class Catalogue {
  using FrontsByHomes = std::map<std::uint64_t, Front>;

 public:
  explicit Catalogue(const Machine& machine) : machine_(machine) {}

  /// The fronts of one step.
  class Entry {
   public:
    /// For when these tensors, and no others, are on chip.
    const Front& front(const KeptTensors& kept) const;

   private:
    friend Catalogue;
    Entry(const Work& work, const Machine& machine) : work_(work), machine_(machine) {}

    const Work& work_;
    const Machine& machine_;
    std::vector<StorageId> operands_;
    FrontsByHomes* fronts_ = nullptr;
  };

  Entry entry(const Work& work);

  const Machine& machine() const { return machine_; }

 private:
  const Machine& machine_;
  std::map<std::vector<int64_t>, FrontsByHomes> forms_;
};

/// The work with each operand in its home, at no particular address.
Work with_homes(const Work& work, const KeptTensors& kept);

}  // namespace stridesim::compiler
