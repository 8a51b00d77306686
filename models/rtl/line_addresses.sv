// The control of a `lines` engine: which pixel streams next, its column in the line buffers, and
// whether it ends a window. It is all that differs between the builds of conv.large_stride:
//
//   none    It counts strides only as far as the largest kernel that the rows hold.
//   dense   LargeStrides = 1. It counts any stride, and every pixel streams.
//   skip    Skips = 1. Two more loops walk only the pixels under a tap, so the stride that it
//           counts is the kernel.
//
// The limits narrow its counters. isa/cost/area.cpp counts the same bits.
module line_addresses #(
    parameter int Rows         = 72,
    parameter bit LargeStrides = 0,
    parameter bit Skips        = 0
) (
    input logic clock,
    input logic reset,

    // As those of input_addresses.
    input  logic walk_valid,
    output logic walk_ready,
    input  logic [stream_pkg::SramBits-1:0] first_address,
    input  logic [stream_pkg::LineLoops*stream_pkg::CountBits-1:0] last_turns,
    input  logic [stream_pkg::LineLoops*stream_pkg::SramBits-1:0] jumps,

    // Across, then down: the pixels that stream before the one that ends the first window, and
    // between those that end the others. Rows that the lines have kept shorten the first wait.
    // verilator lint_off UNUSED
    input logic [2*stream_pkg::CountBits-1:0] first_waits,
    input logic [2*stream_pkg::CountBits-1:0] waits,
    // verilator lint_on UNUSED
    input logic [stream_pkg::CountBits-1:0] first_column,  // Skipped pixels lie before column 0.

    output logic                             valid,
    input  logic                             ready,
    output logic [ stream_pkg::SramBits-1:0] address,
    output logic [stream_pkg::CountBits-1:0] column,
    output logic                             ends_window
);
  localparam int C = stream_pkg::CountBits;
  localparam int Loops = stream_pkg::LineLoops;
  localparam int MaxStride = stream_pkg::MaxStride;
  localparam int MaxKernel = stream_pkg::MaxKernel;
  localparam bit HasLines = MaxKernel > 1;

  // The stride counters wait for a whole kernel at the start of a row, even at stride 1.
  localparam int HeldKernel = MaxKernel < Rows ? MaxKernel : Rows;
  localparam int LongestWait = LargeStrides && MaxStride > HeldKernel ? MaxStride : HeldKernel;
  localparam int WaitBits = LongestWait > 1 ? $clog2(LongestWait) : 1;

  // The bits of each loop. Pixels are skipped only around a kernel that is less than the stride.
  localparam logic [7:0] Full = 8'(C);
  localparam logic [7:0] Taps = 8'($clog2(MaxKernel < MaxStride ? MaxKernel : MaxStride - 1));
  localparam logic [7:0] Strips = HasLines ? Full : 0;
  localparam logic [7:0] Phases = HasLines ? 8'($clog2(stream_pkg::MaxDilation)) : 0;
  localparam logic [7:0] Pieces = 8'(stream_pkg::KernelBits);
  localparam logic [Loops*8-1:0] Bits =
      {Full, {3{Pieces}}, {2{Phases}}, Strips, {3{Full}}, Taps, Full, Taps};

  // verilator lint_off UNUSED
  logic [Loops-1:0] wraps;
  // verilator lint_on UNUSED

  input_addresses #(
      .Loops(Loops), .Built({{(Loops - 3) {1'b1}}, Skips, 1'b1, Skips}), .Bits(Bits)
  ) pixels (
      .clock, .reset, .walk_valid, .walk_ready, .first_address, .last_turns, .jumps,
      .valid, .ready, .address, .wraps);

  logic ends_row, ends_image;
  logic [WaitBits-1:0] across, down;

  assign ends_row = wraps[1];
  assign ends_image = wraps[3];
  assign ends_window = LongestWait == 1 ? 1'b1 : across == 0 && down == 0;

  always_ff @(posedge clock) begin
    if (!valid || (ready && ends_row)) begin
      across <= first_waits[0+:WaitBits];
      column <= LargeStrides && HasLines ? first_column : 0;
    end else if (ready) begin
      across <= across == 0 ? waits[0+:WaitBits] : across - 1;
      column <= HasLines ? column + 1 : 0;
    end

    if (!valid || (ready && ends_image)) down <= first_waits[C+:WaitBits];
    else if (ready && ends_row) down <= down == 0 ? waits[C+:WaitBits] : down - 1;
  end
endmodule
