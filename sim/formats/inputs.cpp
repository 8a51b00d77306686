#include "formats/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"

namespace stridesim::formats {
namespace {

using NamedSizes = std::map<std::string, int64_t>;

std::string in_words(const std::vector<Dimension>& dimensions) {
  std::vector<std::string> sizes;
  for (const Dimension& dimension : dimensions) {
    const std::string size =
        std::visit([](const auto& held) { return fmt::format("{}", held); }, dimension);
    sizes.push_back(size);
  }
  return sizes.empty() ? "scalar" : joined(sizes, "×");
}

const DeclaredInput& input_for(const std::string& name, const GivenTensor& given,
                               const std::vector<DeclaredInput>& inputs) {
  std::vector<std::string_view> names;
  for (const DeclaredInput& input : inputs) {
    if (input.name == name) return input;
    names.push_back(input.name);
  }
  throw Error(given.path, fmt::format("the network has no input '{}'; its inputs are: {}", name,
                                      joined(names, ", ")));
}

void bind_sizes(const GivenTensor& given, const DeclaredInput& input, NamedSizes& sizes) {
  if (!input.dimensions) return;
  for (std::size_t axis = 0; axis < input.dimensions->size(); ++axis) {
    const auto* name = std::get_if<std::string>(&input.dimensions->at(axis));
    if (name == nullptr) continue;
    const int64_t size = given.tensor.shape()[axis];
    const int64_t bound = sizes.emplace(*name, size).first->second;
    if (bound != size) {
      throw Error(given.path, fmt::format("it makes the size '{}' {}, but it is already {}", *name,
                                          size, bound));
    }
  }
}

std::set<std::string> size_names_of(const std::vector<DeclaredInput>& inputs) {
  std::set<std::string> known;
  for (const DeclaredInput& input : inputs) {
    for (const Dimension& dimension : input.dimensions.value_or(std::vector<Dimension>{})) {
      const auto* name = std::get_if<std::string>(&dimension);
      if (name != nullptr) known.insert(*name);
    }
  }
  return known;
}

void check_names(const NamedSizes& sizes, const std::set<std::string>& known) {
  for (const auto& [name, size] : sizes) {
    if (known.contains(name)) continue;
    throw Error("--dim " + name,
                known.empty() ? "the network's inputs have no dynamic sizes"
                              : fmt::format("there is no such size; the dynamic sizes are: {}",
                                            joined(known, ", ")));
  }
}

Shape resolve(const DeclaredInput& input, NamedSizes& sizes) {
  const auto refusal = [&](const std::string& problem, const std::string& other_remedy) {
    return Error(fmt::format("input '{}'", input.name),
                 fmt::format("{}; {}give a tensor with --input {}=FILE.npy", problem, other_remedy,
                             input.name));
  };
  if (!input.dimensions) throw refusal("it has no shape", "");
  Shape shape;
  for (const Dimension& dimension : *input.dimensions) {
    const auto* name = std::get_if<std::string>(&dimension);
    if (name == nullptr) {
      shape.push_back(std::get<int64_t>(dimension));
    } else if (sizes.contains(*name)) {
      shape.push_back(sizes.at(*name));
    } else if (shape.empty()) {
      shape.push_back(1);
      sizes.emplace(*name, 1);
    } else {
      throw refusal(fmt::format("its shape {} has a dynamic size", in_words(*input.dimensions)),
                    fmt::format("set it with --dim {}=SIZE, or ", shell_quoted(*name)));
    }
  }
  return shape;
}

}  // namespace

void check_values(const GivenTensor& given, const DeclaredInput& input) {
  const Tensor& tensor = given.tensor;
  if (tensor.type() == input.type) return;
  const bool fits = is_float(input.type)
                        ? input.type != ElementType::fp16 ||
                              !overflows_fp16(tensor.data(), tensor.type(), tensor.count())
                        : tensor.converted(input.type).reals() == tensor.reals();
  if (fits) return;
  throw Error(given.path,
              fmt::format("it holds a value that does not fit {}, the type of input '{}'",
                          name_of(input.type), input.name));
}

void check_fit(const GivenTensor& given, const DeclaredInput& input) {
  const Tensor& tensor = given.tensor;
  if (is_float(tensor.type()) != is_float(input.type)) {
    throw Error(given.path, fmt::format("it holds {}, but input '{}' takes {}",
                                        name_of(tensor.type()), input.name, name_of(input.type)));
  }
  const auto allows = [](const Dimension& dimension, int64_t size) {
    return std::holds_alternative<std::string>(dimension) || std::get<int64_t>(dimension) == size;
  };
  if (input.dimensions && !std::ranges::equal(*input.dimensions, tensor.shape(), allows)) {
    throw Error(given.path,
                fmt::format("its shape is {}, but input '{}' takes {}", describe(tensor.shape()),
                            input.name, in_words(*input.dimensions)));
  }
  check_values(given, input);
}

void add_inputs(graph::NetworkBuilder& builder, const std::vector<DeclaredInput>& inputs,
                const LoadOptions& options) {
  if (options.size_names != nullptr) {
    *options.size_names = size_names_of(inputs);
  } else {
    check_names(options.sizes, size_names_of(inputs));
  }
  NamedSizes sizes = options.sizes;
  for (const auto& [name, given] : options.inputs) {
    const DeclaredInput& input = input_for(name, given, inputs);
    check_fit(given, input);
    bind_sizes(given, input, sizes);
  }
  for (const DeclaredInput& input : inputs) {
    const auto given = options.inputs.find(input.name);
    if (given != options.inputs.end()) {
      builder.add_given_input(input.name, given->second.tensor, input.type);
    } else if (const Shape shape = resolve(input, sizes); element_count(shape) == 0) {
      // Such as a decoder's past, before its first step.
      builder.add_given_input(input.name, Tensor(input.type, shape), input.type);
    } else {
      builder.add_input(input.name, shape, input.type);
    }
  }
}

}  // namespace stridesim::formats
