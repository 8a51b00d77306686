#pragma once

#include <optional>
#include <type_traits>

#include "isa/program/program.hpp"

// The fields of the text form, each named once for both the printer and the parser.
//
//     field(name, member)           is left out while it holds the struct's default
//     field(name, member, earlier)  is left out while it equals an earlier member
namespace stridesim::isa::text {

inline constexpr std::string_view kFormatName = "stridesim-program";
inline constexpr int64_t kFormatVersion = 2;

/// A `segment` line. Its content is `values`, or the weights file's if there is a checksum.
struct SegmentLine {
  int64_t address = 0;
  int64_t bytes = 0;
  std::optional<int64_t> checksum;
  ElementType type = ElementType::fp16;
  std::vector<double> values;
};

template <class T>
using Of = std::type_identity<T>;

void fields(Of<TransferAxis> /*tag*/, auto& field) {
  field("count", &TransferAxis::count);
  field("source_pitch", &TransferAxis::source_pitch);
  field("target_pitch", &TransferAxis::target_pitch);
  field("first", &TransferAxis::first);
  field("size", &TransferAxis::size, &TransferAxis::count);
  field("kernel", &TransferAxis::kernel);
  field("stride", &TransferAxis::stride);
  field("dilation", &TransferAxis::dilation);
}

void fields(Of<Indices> /*tag*/, auto& field) {
  field("address", &Indices::address);
  field("type", &Indices::type);
  field("pitch", &Indices::pitch);
  field("count", &Indices::count);
  field("rows", &Indices::rows);
  field("source_pitch", &Indices::source_pitch);
  field("target_pitch", &Indices::target_pitch);
  field("first", &Indices::first);
}

/// The route is the line's keyword.
void fields(Of<Transfer> /*tag*/, auto& field) {
  field("type", &Transfer::type);
  field("source", &Transfer::source);
  field("target", &Transfer::target);
  field("axes", &Transfer::axes);
  field("fill", &Transfer::fill);
  field("native_skip", &Transfer::native_skip);
  field("weight_channel", &Transfer::weight_channel);
  field("indices", &Transfer::indices);
  field("compression", &Transfer::compression);
  field("dequantizes", &Transfer::dequantizes);
}

void fields(Of<ConvAxis> /*tag*/, auto& field) {
  field("outputs", &ConvAxis::outputs);
  field("kernel", &ConvAxis::kernel);
  field("stride", &ConvAxis::stride);
  field("dilation", &ConvAxis::dilation);
  field("pitch", &ConvAxis::pitch);
  field("lead", &ConvAxis::lead);
}

void fields(Of<Sparsity> /*tag*/, auto& field) {
  field("kept", &Sparsity::kept);
  field("block", &Sparsity::block);
}

void fields(Of<Conv> /*tag*/, auto& field) {
  field("input_type", &Conv::input_type);
  field("weight_type", &Conv::weight_type, &Conv::input_type);
  field("input", &Conv::input);
  field("weights", &Conv::weights);
  field("accumulators", &Conv::accumulators);
  field("batch", &Conv::batch);
  field("batch_pitch", &Conv::batch_pitch);
  field("axes", &Conv::axes);
  field("groups", &Conv::groups);
  field("channels", &Conv::channels);
  field("filters", &Conv::filters);
  field("block", &Conv::block);
  field("accumulate", &Conv::accumulate);
  field("input_zero_point", &Conv::input_zero_point);
  field("weight_zero_points", &Conv::weight_zero_points);
  field("first_pixel", &Conv::first_pixel);
  field("pixel_count", &Conv::pixel_count);
  field("sparsity", &Conv::sparsity);
}

void fields(Of<Quantization> /*tag*/, auto& field) {
  field("scale", &Quantization::scale);
  field("zero_point", &Quantization::zero_point);
  field("rounds_away", &Quantization::rounds_away);
}

void fields(Of<Grid> /*tag*/, auto& field) {
  field("type", &Grid::type);
  field("quantization", &Grid::quantization);
}

void fields(Of<Clamp> /*tag*/, auto& field) {
  field("low", &Clamp::low);
  field("high", &Clamp::high);
}

void fields(Of<Multiplier> /*tag*/, auto& field) {
  field("value", &Multiplier::value);
  field("shift", &Multiplier::shift);
}

void fields(Of<FixedPoint> /*tag*/, auto& field) {
  field("first", &FixedPoint::first);
  field("second", &FixedPoint::second);
  field("result", &FixedPoint::result);
  field("left_shift", &FixedPoint::left_shift);
  field("rounds_once", &FixedPoint::rounds_once);
  field("clamp", &FixedPoint::clamp);
}

void fields(Of<Operand> /*tag*/, auto& field) {
  field("address", &Operand::address);
  field("type", &Operand::type);
  field("pitches", &Operand::pitches);
  field("quantization", &Operand::quantization);
}

void fields(Of<Drain> /*tag*/, auto& field) {
  field("shape", &Drain::shape);
  field("accumulators", &Drain::accumulators);
  field("output", &Drain::output);
  field("bias", &Drain::bias);
  field("scales", &Drain::scales);
  field("zero_point", &Drain::zero_point);
  field("clamp", &Drain::clamp);
  field("residual", &Drain::residual);
  field("residual_clamp", &Drain::residual_clamp);
  field("table", &Drain::table);
  field("fixed_point", &Drain::fixed_point);
}

template <SramOperation T>
void fields(Of<T> /*tag*/, auto& field) {
  T::fields(field);
}

void fields(Of<Ranking> /*tag*/, auto& field) {
  field("keep", &Ranking::keep);
  field("smallest", &Ranking::smallest);
  field("later_first", &Ranking::later_first);
}

void fields(Of<QueueCounts> /*tag*/, auto& field) {
  for (const Queue queue : all_of<Queue>()) {
    field(
        name_of(queue), [queue](auto& counts) -> auto& { return counts[queue]; });
  }
}

void fields(Of<CoreWait> /*tag*/, auto& field) {
  field("core", &CoreWait::core);
  field("queue", &CoreWait::queue);
  field("count", &CoreWait::count);
}

/// These follow the operation's own fields. The layer is that of the last `layer` line.
void fields(Of<Instruction> /*tag*/, auto& field) {
  field("role", &Instruction::role);
  field("waits", &Instruction::waits);
  field("core", &Instruction::core);
  field("core_waits", &Instruction::core_waits);
}

void fields(Of<Rewrite> /*tag*/, auto& field) {
  field("input", &Rewrite::input);
  field("padded", &Rewrite::padded);
  field("sliced", &Rewrite::sliced);
  field("kernel_before", &Rewrite::kernel_before);
  field("stride_before", &Rewrite::stride_before);
  field("kernel_after", &Rewrite::kernel_after);
  field("stride_after", &Rewrite::stride_after);
}

void fields(Of<Product> /*tag*/, auto& field) {
  field("pixels", &Product::pixels);
  field("groups", &Product::groups);
  field("channels", &Product::channels);
  field("filters", &Product::filters);
  field("tap_rows", &Product::tap_rows);
  field("row_taps", &Product::row_taps);
  field("type", &Product::type);
  field("sparsity", &Product::sparsity);
}

void fields(Of<Traffic> /*tag*/, auto& field) {
  field("read_bytes", &Traffic::read_bytes);
  field("write_bytes", &Traffic::write_bytes);
}

void fields(Of<Work> /*tag*/, auto& field) {
  field("products", &Work::products);
  field("vector_elements", &Work::vector_elements);
  field("traffic", &Work::traffic);
  field("off_chip_bytes", &Work::off_chip_bytes);
  field("compulsory", &Work::compulsory);
}

void fields(Of<Layer> /*tag*/, auto& field) {
  field("name", &Layer::name);
  field("op", &Layer::op);
  field("macs", &Layer::macs);
  field("lowering", &Layer::lowering);
  field("folded", &Layer::folded);
  field("rewrite", &Layer::rewrite);
  field("work", &Layer::work);
  field("peak_sram_bytes", &Layer::peak_sram_bytes);
  field("may_overflow", &Layer::may_overflow);
}

void fields(Of<Port> /*tag*/, auto& field) {
  field("name", &Port::name);
  field("shape", &Port::shape);
  field("model_type", &Port::model_type);
  field("type", &Port::type);
  field("address", &Port::address);
  field("pitches", &Port::pitches);
  field("blocked_shape", &Port::blocked_shape);
}

void fields(Of<SegmentLine> /*tag*/, auto& field) {
  field("address", &SegmentLine::address);
  field("bytes", &SegmentLine::bytes);
  field("checksum", &SegmentLine::checksum);
  field("type", &SegmentLine::type);
  field("values", &SegmentLine::values);
}

void fields(Of<Program> /*tag*/, auto& field) {
  field("workload", &Program::workload);
  field("lowering", &Program::lowering);
  field("precision", &Program::precision);
  field("objective", &Program::objective);
  field("memory_bytes", &Program::memory_bytes);
  field("traffic", &Program::traffic);
}

}  // namespace stridesim::isa::text
