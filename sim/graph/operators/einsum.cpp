// Einsum, as a chain of matrix products.

#include <algorithm>
#include <cctype>
#include <iterator>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "graph/operators/building.hpp"
#include "graph/operators/products.hpp"
#include "graph/operators/table.hpp"

namespace stridesim::graph {
namespace {

/// A tensor with a label for each axis. The axes of an ellipsis get digits, counted from the last.
struct Term {
  ValueId value = kNoValue;
  std::string labels;
};

constexpr std::string_view kEllipsis = "...";

bool has_label(std::string_view labels, char label) { return labels.find(label) != labels.npos; }

template <class Predicate>
std::string labels_where(std::string_view labels, Predicate holds) {
  std::string kept;
  std::copy_if(labels.begin(), labels.end(), std::back_inserter(kept), holds);
  return kept;
}

std::string spelled_out(std::string_view text, int64_t ellipsis_axes) {
  std::string labels(text);
  const std::size_t at = labels.find(kEllipsis);
  if (at != labels.npos) labels.erase(at, kEllipsis.size());
  if (!std::ranges::all_of(labels, [](unsigned char c) { return std::isalpha(c) != 0; })) {
    throw Error("", fmt::format("'{}' in the equation may hold only letters and one ...", text));
  }
  for (int64_t axis = 0; at != labels.npos && axis < ellipsis_axes; ++axis) {
    labels.insert(at, 1, static_cast<char>('0' + axis));
  }
  return labels;
}

class Contraction {
 public:
  explicit Contraction(Context& call) : call_(call) {
    std::string equation = call.text("equation", "");
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    read_terms(std::string_view(equation).substr(0, arrow));
    output_ = arrow == equation.npos ? implied_output()
                                     : spelled_out(equation.substr(arrow + 2), ellipsis_axes_);
    for (const char label : output_) {
      if (sizes_.contains(label) && std::ranges::count(output_, label) == 1) continue;
      throw Error("", fmt::format("the result's '{}' must come once, and be in an input", label));
    }
  }

  ValueId run() {
    if (std::ranges::any_of(sizes_, [](const auto& size) { return size.second == 0; })) {
      return filled(call_, sizes_of(output_),
                    Tensor::from_reals(call_.type(terms_[0].value), {}, {0}));
    }
    Term result = simplified(terms_[0], labels_after(0));
    for (std::size_t next = 1; next < terms_.size(); ++next) {
      const std::string later = labels_after(next);
      const Term other = simplified(terms_[next], later + result.labels);
      result = multiplied(simplified(result, later + other.labels), other, later);
    }
    return call_.reshape(arranged(result, {output_}), sizes_of(output_));
  }

 private:
  void read_terms(std::string_view text) {
    const std::vector<ValueId> inputs = call_.all_inputs();
    const std::vector<std::string_view> parts = split(text, ',');
    check_length("equation", parts.size(), inputs.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Shape shape = call_.shape(inputs[i]);
      const int64_t unnamed = std::ssize(shape) - std::ssize(spelled_out(parts[i], 0));
      const std::string labels = spelled_out(parts[i], unnamed);
      if (labels.size() != shape.size()) {
        throw Error(
            "", fmt::format("'{}' does not fit input {} ({})", parts[i], i + 1, describe(shape)));
      }
      ellipsis_axes_ = std::max(ellipsis_axes_, unnamed);
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        int64_t& size = sizes_.try_emplace(labels[axis], 1).first->second;
        size = broadcast({size}, {shape[axis]}).front();
      }
      terms_.push_back({inputs[i], labels});
    }
  }

  /// The ellipsis, and then the letters that come once, in alphabetical order.
  std::string implied_output() const {
    std::string all;
    for (const Term& term : terms_) all += term.labels;
    std::ranges::sort(all);
    return spelled_out(kEllipsis, ellipsis_axes_) + labels_where(all, [&](unsigned char label) {
             return std::isalpha(label) != 0 && std::ranges::count(all, label) == 1;
           });
  }

  std::string labels_after(std::size_t position) const {
    std::string labels = output_;
    for (std::size_t i = position + 1; i < terms_.size(); ++i) labels += terms_[i].labels;
    return labels;
  }

  Shape sizes_of(std::string_view labels) const {
    Shape shape;
    for (const char label : labels) shape.push_back(sizes_.at(label));
    return shape;
  }

  /// Without its axes of size 1, with each label once, and summed over those that are not needed.
  Term simplified(const Term& given, std::string_view needed) const {
    Term term{given.value};
    for (std::size_t axis = 0; axis < given.labels.size(); ++axis) {
      if (call_.shape(given.value)[axis] != 1) term.labels += given.labels[axis];
    }
    term.value = diagonal(call_.reshape(given.value, sizes_of(term.labels)), term.labels);
    std::vector<int64_t> summed;
    for (int64_t axis = 0; axis < std::ssize(term.labels); ++axis) {
      if (!has_label(needed, term.labels[axis])) summed.push_back(axis);
    }
    if (summed.empty()) return term;
    const ValueId sums =
        call_.emit(reduction_over(sizes_of(term.labels), summed, Reduction::sum), {term.value});
    std::erase_if(term.labels, [&](char label) { return !has_label(needed, label); });
    return {call_.reshape(sums, sizes_of(term.labels)), term.labels};
  }

  /// Two axes with one label become one, the last, in `labels` too.
  ValueId diagonal(ValueId x, std::string& labels) const {
    for (int64_t first = 0; first < std::ssize(labels); ++first) {
      const char label = labels[first];
      const auto second = static_cast<int64_t>(labels.rfind(label));
      if (second == first) continue;
      std::vector<int64_t> order = first_positions(std::ssize(labels));
      std::erase_if(order, [&](int64_t axis) { return axis == first || axis == second; });
      order.insert(order.end(), {first, second});
      labels.erase(second, 1).erase(first, 1).push_back(label);
      Slice slice = whole(sizes_of(labels));
      Shape merged = slice.count;
      slice.step.back() = merged.back() + 1;
      merged.back() *= merged.back();
      return diagonal(sliced(call_, call_.reshape(transposed(call_, x, order), merged), slice),
                      labels);
    }
    return x;
  }

  /// With one axis for each group of labels.
  ValueId arranged(const Term& term, const std::vector<std::string>& groups) const {
    std::vector<int64_t> order;
    Shape shape;
    for (const std::string& group : groups) {
      for (const char label : group) {
        if (has_label(term.labels, label))
          order.push_back(static_cast<int64_t>(term.labels.find(label)));
      }
      shape.push_back(element_count(sizes_of(group)));
    }
    return call_.reshape(transposed(call_, term.value, order), shape);
  }

  Term multiplied(const Term& a, const Term& b, std::string_view needed) const {
    const std::string both = labels_where(a.labels, [&](char c) { return has_label(b.labels, c); });
    const auto is_own = [&](char label) { return !has_label(both, label); };
    const std::string batch = labels_where(both, [&](char c) { return has_label(needed, c); });
    const std::string depth = labels_where(both, [&](char c) { return !has_label(needed, c); });
    const std::string rows = labels_where(a.labels, is_own);
    const std::string columns = labels_where(b.labels, is_own);
    const ValueId left = arranged(a, {batch, rows, depth});
    const ValueId right = arranged(b, {batch, depth, columns});
    const ValueId y = depth.empty() ? mapped(call_, Function::multiply, {left, right})
                                    : multiply_matrices(call_, {left, right});
    const std::string labels = batch + rows + columns;
    return {call_.reshape(y, sizes_of(labels)), labels};
  }

  Context& call_;
  std::vector<Term> terms_;
  std::map<char, int64_t> sizes_;
  int64_t ellipsis_axes_ = 0;
  std::string output_;
};

}  // namespace

std::vector<Operator> einsum_operators() {
  return {{"Einsum", "Any equation, as matrix products from left to right",
           [](Context& call) { return Contraction(call).run(); }}};
}

}  // namespace stridesim::graph
