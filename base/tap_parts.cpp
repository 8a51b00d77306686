#include "base/tap_parts.hpp"

#include <utility>

namespace stridesim {

std::vector<KernelPart> kernel_parts(std::span<const Window> windows,
                                     std::span<const std::optional<TapParts>> parts) {
  std::vector<KernelPart> all(1);
  for (std::size_t axis = 0; axis < windows.size(); ++axis) {
    const int64_t kernel = windows[axis].kernel;
    const std::vector<TapPart> along = parts[axis].value_or(TapParts{1, kernel}).of(kernel);
    for (const KernelPart& outer : std::exchange(all, {})) {
      for (const TapPart& part : along) all.emplace_back(outer).push_back(part);
    }
  }
  return all;
}

std::vector<int64_t> tap_order(std::span<const Window> windows,
                               std::span<const std::optional<TapParts>> parts) {
  std::vector<int64_t> order;
  for (const KernelPart& part : kernel_parts(windows, parts)) {
    std::vector<int64_t> places{0};
    for (std::size_t axis = 0; axis < windows.size(); ++axis) {
      for (const int64_t outer : std::exchange(places, {})) {
        for (int64_t tap = 0; tap < part[axis].count; ++tap)
          places.push_back(outer * windows[axis].kernel + part[axis].first + tap * part[axis].step);
      }
    }
    order.insert(order.end(), places.begin(), places.end());
  }
  return order;
}

}  // namespace stridesim
