#include "compiler/emit/step.hpp"

#include "base/overloaded.hpp"
#include "compiler/emit/conv.hpp"
#include "compiler/emit/conv_weights.hpp"
#include "compiler/emit/streams.hpp"
#include "compiler/emit/tile_limit.hpp"
#include "compiler/steps/describe_conv.hpp"

namespace stridesim::compiler {

StepEmitter::StepEmitter(Assembler& assembler, const Work& tiled, const schedule::Plan& plan,
                         int64_t regions)
    : assembler_(assembler), plan_(plan) {
  if (const auto* conv = std::get_if<ConvWork>(&tiled)) {
    const auto& conv_plan = std::get<ConvPlan>(plan);
    const ConvProblem problem = with_fetch(conv->problem, conv_plan.fetch);
    assembler.writer().expect_instructions(
        saturating_mul(regions, conv_instructions(problem, conv_plan)));
    const ConvBuffers buffers = buffers_of(problem, conv_plan, assembler.hardware());
    buffers_.assign(buffers.begin(), buffers.end());
    return;
  }
  tilings_ = tilings_of(tiled, std::get<schedule::StreamPlan>(plan).buffer_bytes);
  buffers_ = buffers_of(tilings_);
  for (const StreamTiling& tiling : tilings_) {
    assembler.writer().expect_instructions(
        saturating_mul(regions, saturating_mul(tiling.output_tiles(), tiling.tap_tiles())));
  }
}

void StepEmitter::add_weights(const Work& work) const {
  if (const auto* conv = std::get_if<ConvWork>(&work))
    add_packed_weights(assembler_, *conv, std::get<ConvPlan>(plan_).tile);
}

void StepEmitter::emit(const Work& work, const Region& region, std::span<TileSlots> slots) const {
  std::visit(Overloaded{[&](const ConvWork& conv) {
                          emit_conv(assembler_, conv, std::get<ConvPlan>(plan_), region, slots);
                        },
                        [&](const auto& stream) {
                          emit_stream(assembler_, stream, {region, tilings_, slots});
                        }},
             work);
}

}  // namespace stridesim::compiler
