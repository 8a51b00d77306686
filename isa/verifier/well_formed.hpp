#pragma once

#include "isa/hardware/hardware.hpp"
#include "isa/program/program.hpp"

// Rules that one item meets or breaks on its own. Once it passes, its footprint can be computed.
namespace stridesim::isa {

/// What an operation adds to the program's totals.
struct Effort {
  int64_t work = 0;         ///< Products or elements.
  int64_t descriptors = 0;  ///< An upper bound.
};

Effort check_well_formed(const Operation& operation, const Hardware& hardware);
void check_well_formed(const Port& port);
void check_well_formed(const Segment& segment);
void check_sparsity(const Sparsity& sparsity);

[[noreturn]] void refuse_range(std::string_view field, int64_t value, int64_t least, int64_t most);

/// Refuses a value outside [least, most], naming the field.
inline void check_range(std::string_view field, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) refuse_range(field, value, least, most);
}

}  // namespace stridesim::isa
