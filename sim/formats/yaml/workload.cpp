#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "formats/inputs.hpp"
#include "formats/workload.hpp"
#include "formats/yaml/layer.hpp"

namespace stridesim::formats {
namespace {

constexpr int kNestingLimit = 16;
constexpr std::size_t kNameLimit = 4096;
constexpr auto kBlockKeys = spelled("block", "repeat", "first");

/// What one list of layers can see: the network's, or one use of a block.
struct Scope {
  std::string prefix;
  int depth = 0;
  std::map<std::string, std::string> values;  ///< From the names used here to the builder's.
  std::string previous;
  /// In a block: the network's inputs, which its own names hide.
  const std::map<std::string, std::string>* outer = nullptr;

  std::vector<std::string> look_up(const Field& names) const {
    std::vector<std::string> found;
    for (const Field& item : names.items()) found.push_back(look_up_one(item));
    if (found.empty()) throw names.refusal("it names nothing");
    return found;
  }

  std::string look_up_one(const Field& field) const {
    const std::string name = field.text();
    if (values.contains(name)) return values.at(name);
    if (outer != nullptr && outer->contains(name)) return outer->at(name);
    Keys known;
    for (const auto& value : values) known.push_back(value.first);
    throw field.refusal(
        fmt::format("no input or earlier layer is named '{}'{}", name, suggestion(name, known)));
  }
};

DeclaredInput declaration_of(const std::string& name, const Field& field) {
  DeclaredInput input{.name = name};
  const bool detailed = field.node().IsMap();
  if (detailed) {
    field.allow_only({"shape", "type"});
    if (const auto type = field.find("type")) input.type = type->parsed(parse_name<ElementType>);
  }
  const Field shape = detailed ? field.at("shape") : field;
  if (!shape.node().IsSequence()) throw shape.refusal("expected a shape, such as [1, 3, 224, 224]");
  std::vector<Dimension>& dimensions = input.dimensions.emplace();
  for (const Field& size : shape.items()) {
    const bool named = std::isalpha(static_cast<unsigned char>(size.text().front())) != 0;
    dimensions.push_back(named ? Dimension(size.text()) : Dimension(size.integer(1)));
  }
  return input;
}

/// `dims` sets the dynamic sizes that neither an option nor a given tensor sets.
LoadOptions with_default_sizes(const Field& root, const std::vector<DeclaredInput>& inputs,
                               LoadOptions options) {
  const auto dims = root.find("dims");
  if (!dims) return options;
  for (const auto& [name, field] : dims->entries()) {
    const Dimension size(name);
    const auto has_size = [&](const DeclaredInput& input) {
      return input.dimensions && std::ranges::count(*input.dimensions, size) > 0;
    };
    const auto sets_size = [&](const DeclaredInput& input) {
      return has_size(input) && options.inputs.contains(input.name);
    };
    if (std::ranges::none_of(inputs, has_size)) throw field.refusal("no input has this size");
    const int64_t usual = field.integer(0);
    if (std::ranges::none_of(inputs, sets_size)) options.sizes.emplace(name, usual);
  }
  return options;
}

Keys keys_of_block_use() {
  Keys keys(kPlacementKeys.begin(), kPlacementKeys.end());
  keys.insert(keys.end(), kBlockKeys.begin(), kBlockKeys.end());
  return keys;
}

/// The values of `block`'s parameters in one repetition of `use`.
Arguments arguments_for(const Field& block, const Field& use, bool is_first) {
  const auto parameters = block.find("parameters");
  const auto defaults = parameters ? parameters->entries() : decltype(block.entries()){};
  const auto first = use.find("first");
  Keys names;
  for (const auto& parameter : defaults) names.push_back(parameter.first);
  if (first) first->allow_only(names);
  const Keys reserved = keys_of_block_use();
  names.insert(names.end(), reserved.begin(), reserved.end());
  use.allow_only(names);

  Arguments arguments;
  for (const auto& [name, initial] : defaults) {
    if (std::ranges::find(reserved, name) != reserved.end()) {
      throw initial.refusal("every layer has this key; give the parameter another name");
    }
    if (is_first && first && first->find(name)) {
      arguments.emplace(name, first->at(name).node());
    } else {
      const bool required = initial.node().IsNull();
      arguments.emplace(name, (required || use.find(name) ? use.at(name) : initial).node());
    }
  }
  return arguments;
}

/// Expands layers and blocks into a builder.
class Expander {
 public:
  Expander(const Field& root, graph::NetworkBuilder& builder, const Scope& inputs)
      : builder_(builder), seed_(root.integer_or("seed", 0, 0)), inputs_(inputs.values) {
    const auto blocks = root.find("blocks");
    if (!blocks) return;
    for (const auto& [name, block] : blocks->entries()) {
      block.allow_only({"description", "parameters", "layers"});
      blocks_.emplace(name, block);
    }
  }

  void add_layers(const Field& layers, Scope& scope) {
    int64_t position = 0;
    for (const Field& layer : layers.items()) {
      count_step(layer);
      const std::string name = name_of_layer(layer, position++, scope);
      const auto input = layer.find("input");
      const auto inputs = input ? scope.look_up(*input) : std::vector{scope.previous};
      if (!layer.flag_or("when", true)) {
        scope.previous = inputs.front();
      } else if (layer.find("block")) {
        if (inputs.size() != 1) throw layer.refusal("a block takes one input");
        scope.previous = add_block(layer, scope.prefix + name, inputs.front(), scope.depth + 1);
      } else {
        const LayerResults results = add_layer(builder_, layer, scope.prefix + name, inputs, seed_);
        scope.previous = results.output;
        caches_.insert(caches_.end(), results.caches.begin(), results.caches.end());
      }
      scope.values.emplace(name, scope.previous);
    }
  }

  const std::vector<std::string>& caches() const { return caches_; }

 private:
  /// Blocks and skipped layers count too, so that expansion is bounded even if it adds no node.
  void count_step(const Field& layer) {
    if (++steps_ <= graph::kNodeLimit) return;
    throw layer.refusal(fmt::format("the network expands past {} layers", graph::kNodeLimit));
  }

  static std::string name_of_layer(const Field& layer, int64_t position, const Scope& scope) {
    const auto kind = layer.find("block") ? layer.find("block") : layer.find("op");
    if (!kind) throw layer.refusal("a layer needs 'op' or 'block'");
    const auto given = layer.find("name");
    std::string name = given ? given->text() : lower_case(kind->text()) + std::to_string(position);
    if (scope.values.contains(name)) {
      throw layer.refusal(fmt::format("the name '{}' is already taken", name));
    }
    if (scope.prefix.size() + name.size() > kNameLimit) {
      throw layer.refusal(fmt::format("its full name is longer than {} bytes", kNameLimit));
    }
    return name;
  }

  const Field& find_block(const Field& field) const {
    const std::string name = field.text();
    if (blocks_.contains(name)) return blocks_.at(name);
    Keys known;
    for (const auto& block : blocks_) known.push_back(block.first);
    throw field.refusal(fmt::format("there is no block '{}'{}", name, suggestion(name, known)));
  }

  std::string add_block(const Field& use, const std::string& name, std::string value, int depth) {
    if (depth > kNestingLimit) {
      throw use.refusal(
          fmt::format("blocks nest more than {} deep; does one contain itself?", kNestingLimit));
    }
    const Field& block = find_block(use.at("block"));
    const int64_t repeat = use.integer_or("repeat", 1, 1);
    if (repeat > graph::kNodeLimit) {
      throw use.refusal(fmt::format("repeat is past the limit of {} layers", graph::kNodeLimit));
    }
    for (int64_t i = 0; i < repeat; ++i) {
      count_step(use);
      const Arguments arguments = arguments_for(block, use, i == 0);
      Scope scope{.prefix = use.find("repeat") ? fmt::format("{}.{}.", name, i) : name + ".",
                  .depth = depth,
                  .values = {{"input", value}},
                  .previous = value,
                  .outer = &inputs_};
      const YAML::Node layers = block.at("layers").node();
      add_layers({layers, line_of(layers), arguments}, scope);
      value = scope.previous;
    }
    return value;
  }

  graph::NetworkBuilder& builder_;
  std::uint64_t seed_;
  std::map<std::string, std::string> inputs_;
  std::vector<std::string> caches_;
  std::map<std::string, Field> blocks_;
  int64_t steps_ = 0;
};

void read_network(const Field& root, const LoadOptions& options, graph::NetworkBuilder& builder) {
  if (root.integer_or("version", 1, 1) != 1)
    throw root.at("version").refusal("only 1 is supported");
  root.allow_only(
      {"version", "description", "seed", "dims", "inputs", "blocks", "layers", "outputs"});

  Scope scope;
  std::vector<DeclaredInput> inputs;
  for (const auto& [name, field] : root.at("inputs").entries()) {
    inputs.push_back(declaration_of(name, field));
    scope.values.emplace(name, name);
  }
  if (inputs.empty()) throw root.at("inputs").refusal("a network needs an input");
  add_inputs(builder, inputs, with_default_sizes(root, inputs, options));
  scope.previous = inputs.front().name;

  Expander expander(root, builder, scope);
  expander.add_layers(root.at("layers"), scope);
  const auto outputs = root.find("outputs");
  for (const std::string& output :
       outputs ? scope.look_up(*outputs) : std::vector{scope.previous}) {
    builder.add_output(output);
  }
  for (const std::string& cache : expander.caches()) builder.add_output(cache);
}

}  // namespace

graph::Graph parse_yaml_workload(std::string_view text, const std::string& origin,
                                 const LoadOptions& options) {
  graph::NetworkBuilder builder(origin, graph::kLatestOpset);
  const Arguments none;
  within(origin, [&] { read_network({parse_yaml(text), "", none}, options, builder); });
  builder.cut_at(options.cut);
  return std::move(builder).finish();
}

}  // namespace stridesim::formats
