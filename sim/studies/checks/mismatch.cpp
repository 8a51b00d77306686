#include "studies/checks/mismatch.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>

namespace stridesim::studies {
namespace {

// Past this share, an output is no longer the model's answer. A quantised network turns each tie
// that falls the other way into noise as large as its own steps, so it is given more room.
constexpr double kFarInFloats = 0.1;
constexpr double kFarInIntegers = 0.5;

/// Indices and flags have no size to drift in: a near tie can make them anything.
bool has_size(ElementType type) {
  return is_float(type) || (bytes_of(type) <= 2 && type != ElementType::boolean);
}

Difference share_that_differs(const Tensor& output, const Tensor& evaluated, double tolerance) {
  const Shape values = output.integers();
  const Shape wanted = evaluated.integers();
  const double differing = std::inner_product(values.begin(), values.end(), wanted.begin(), 0.0,
                                              std::plus{}, std::not_equal_to{});
  Difference found{.error = differing / std::max(1.0, static_cast<double>(values.size()))};
  if (found.error > tolerance) found.first_wrong = difference(output, evaluated, 0).first_wrong;
  return found;
}

std::optional<WrongElement> first_not_finite(const Tensor& output, const Tensor& evaluated) {
  const std::vector<double> values = output.reals();
  const std::vector<double> wanted = evaluated.reals();
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (std::isfinite(values[i]) || !std::isfinite(wanted[i])) continue;
    return WrongElement{index_of(i, output.shape()), values[i], wanted[i]};
  }
  return std::nullopt;
}

/// The worst element, if the root mean square of the errors is above `share` of the output's own.
/// A few elements that a step function has tipped over do not come to that.
std::optional<WrongElement> worst_if_far(const Tensor& output, const Tensor& evaluated,
                                         double share) {
  const std::vector<double> values = output.reals();
  const std::vector<double> wanted = evaluated.reals();
  double errors = 0;
  double sizes = 0;
  double largest_error = 0;
  int64_t worst = 0;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (!std::isfinite(wanted[i])) continue;
    const double error = std::abs(values[i] - wanted[i]);
    errors += error * error;
    sizes += wanted[i] * wanted[i];
    if (error > largest_error) std::tie(largest_error, worst) = std::pair(error, i);
  }
  if (errors <= share * share * sizes) return std::nullopt;
  return WrongElement{index_of(worst, output.shape()), values[worst], wanted[worst]};
}

}  // namespace

std::optional<WrongElement> drifted_element(const Tensor& output, const Tensor& evaluated,
                                            std::string_view precision,
                                            std::optional<double> tolerance, double& error) {
  const bool in_floats = is_float(parse_name<ElementType>(precision));
  const double far = in_floats ? kFarInFloats : kFarInIntegers;
  if (!has_size(output.type())) {
    // Quantised scores often tie, so one index may differ however few there are.
    const double ties =
        in_floats ? 0 : 1 / static_cast<double>(std::max<int64_t>(output.count(), 1));
    const Difference found = share_that_differs(output, evaluated, tolerance.value_or(far + ties));
    error = std::max(error, found.error);
    return found.first_wrong;
  }
  const Difference found = difference(output, evaluated, tolerance.value_or(0));
  error = std::max(error, found.error);
  if (auto wrong = first_not_finite(output, evaluated)) return wrong;
  return tolerance ? found.first_wrong : worst_if_far(output, evaluated, far);
}

}  // namespace stridesim::studies
