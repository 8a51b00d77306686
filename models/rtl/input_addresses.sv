// The conv engine's input address generator: the SRAM address of one pixel's channels each cycle.
// The compiler works out each loop's jump, so no stride or dilation needs a multiplier here.
module input_addresses #(
    parameter bit LargeStrides = 0  // Without them, a stride above its kernel is a fault.
) (
    input logic clock,
    input logic reset,

    // The sender holds the instruction until its last address is taken, or it faults. Its loops,
    // from the innermost, are the output's width, height, depth and batch, then the kernel's
    // width, height and depth, then the blocks of channels.
    input  logic conv_valid,
    output logic conv_ready,
    input  logic [stream_pkg::SramBits-1:0] first_address,
    input  logic [stream_pkg::EngineLoops*stream_pkg::CountBits-1:0] last_turns,
    input  logic [stream_pkg::EngineLoops*stream_pkg::SramBits-1:0] jumps,
    input  logic [stream_pkg::SpatialAxes*stream_pkg::CountBits-1:0] strides_less_one,
    output logic fault,

    output logic                            valid,
    input  logic                            ready,
    output logic [stream_pkg::SramBits-1:0] address
);
  localparam int C = stream_pkg::CountBits;
  localparam int Loops = stream_pkg::EngineLoops;
  localparam int FirstKernelLoop = stream_pkg::SpatialAxes + 1;

  logic [stream_pkg::SpatialAxes-1:0] is_large;

  for (genvar a = 0; a < stream_pkg::SpatialAxes; a++) begin : axes
    assign is_large[a] = strides_less_one[a*C+:C] > last_turns[(FirstKernelLoop+a)*C+:C];
  end

  logic start, step;
  logic [Loops-1:0] advances;
  // verilator lint_off UNUSED
  logic [Loops-1:0] wraps;
  // verilator lint_on UNUSED

  loop_nest #(.Loops(Loops)) nest (.clock, .start, .step, .last_turns, .advances, .wraps);

  address_walker #(.Loops(Loops), .Bits(stream_pkg::SramBits)) walker (
      .clock, .start, .step, .advances, .first(first_address), .jumps, .address);

  assign start = conv_valid && !valid;
  assign step = valid && ready;
  assign fault = !LargeStrides && conv_valid && is_large != 0;
  assign conv_ready = fault || (step && wraps[Loops-1]);

  always_ff @(posedge clock) begin
    if (reset || conv_ready) valid <= 0;
    else if (start) valid <= 1;
  end
endmodule
