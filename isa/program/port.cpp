#include "isa/program/port.hpp"

namespace stridesim::isa {

std::vector<StridedCopy> copies_of(const Port& port, Direction direction) {
  if (element_count(port.shape) == 0) return {};
  const int64_t element_bytes = bytes_of(port.type);
  const bool stores = direction == Direction::to_memory;
  Shape shape = port.stored_shape();
  Pitches dense = dense_pitches(shape, element_bytes);
  const auto copy_from_plane = [&](int64_t plane) {
    StridedCopy copy = stores ? copy_between(shape, element_bytes, dense, port.pitches)
                              : copy_between(shape, element_bytes, port.pitches, dense);
    if (plane == 0) return copy;
    (stores ? copy.source : copy.target) += plane * dense[1];
    (stores ? copy.target : copy.source) += plane * port.pitches[1];
    return copy;
  };
  if (element_count(shape) == element_count(port.shape)) return {copy_from_plane(0)};

  std::vector<StridedCopy> copies;
  const int64_t full_planes = port.shape[1] / shape[2];
  dense[0] = port.shape[1] * dense[2];
  shape[1] = full_planes;
  if (full_planes > 0) copies.push_back(copy_from_plane(0));
  shape[1] = 1;
  shape[2] = port.shape[1] % shape[2];
  copies.push_back(copy_from_plane(full_planes));
  return copies;
}

}  // namespace stridesim::isa
