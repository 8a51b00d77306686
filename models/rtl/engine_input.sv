// All that the conv engine has for finding its input, in each build of conv.large_stride:
//
//   none    LargeStrides = 0
//   dense   LargeStrides = 1. The DMA fetches whole tiles, so there is no fetch logic.
//   skip    LargeStrides = 1 and Skips = 1. A run generator walks the windows, and gives their runs
//           to the DMA, whose requests, FIFO and realigner it shares.
module engine_input #(
    parameter bit LargeStrides = 0,
    parameter bit Skips        = 0,
    parameter int BurstBytes   = 1024
) (
    input logic clock,
    input logic reset,

    // As those of input_addresses.
    input  logic conv_valid,
    output logic conv_ready,
    input  logic [stream_pkg::SramBits-1:0] first_address,
    input  logic [stream_pkg::EngineLoops*stream_pkg::CountBits-1:0] last_turns,
    input  logic [stream_pkg::EngineLoops*stream_pkg::SramBits-1:0] jumps,
    input  logic [stream_pkg::SpatialAxes*stream_pkg::CountBits-1:0] strides_less_one,
    output logic fault,
    output logic valid,
    input  logic ready,
    output logic [stream_pkg::SramBits-1:0] address,

    // As those of run_generator. They are idle unless it skips.
    // verilator lint_off UNUSED
    input  logic descriptor_valid,
    input  logic [stream_pkg::DescriptorBits-1:0] descriptor,
    input  logic run_ready,
    // verilator lint_on UNUSED
    output logic descriptor_ready,
    output logic run_valid,
    output logic [stream_pkg::AddressBits-1:0] run_source,
    output logic [stream_pkg::SramBits-1:0] run_target,
    output logic [stream_pkg::SramBits-1:0] run_bytes,
    output logic run_pads,
    output logic [stream_pkg::FillBits-1:0] run_fill,
    output logic run_last
);
  input_addresses #(.LargeStrides(LargeStrides)) addresses (
      .clock, .reset, .conv_valid, .conv_ready, .first_address, .last_turns, .jumps,
      .strides_less_one, .fault, .valid, .ready, .address);

  if (Skips) begin : fetch
    run_generator #(.BurstBytes(BurstBytes)) generator (
        .clock, .reset, .descriptor_valid, .descriptor_ready, .descriptor,
        .valid(run_valid), .ready(run_ready), .source(run_source), .target(run_target),
        .bytes(run_bytes), .pads(run_pads), .fill(run_fill), .last(run_last));
  end else begin : no_fetch
    assign {descriptor_ready, run_valid, run_pads, run_last} = 0;
    assign {run_source, run_target, run_bytes, run_fill} = 0;
  end
endmodule
