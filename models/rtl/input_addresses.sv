// The conv engine's input address generator: the SRAM address of one pixel's channels each cycle.
// The compiler works out each loop's jump, so no stride or dilation needs any logic here.
//
// The loops of a `taps` engine, from the innermost, are the output's width, height, depth and
// batch, then the kernel's width, height and depth, then the blocks of channels.
module input_addresses #(
    parameter int Loops = 8,
    parameter logic [Loops-1:0] Built = {Loops{1'b1}},
    // As that of loop_nest. The default suits a `taps` engine.
    parameter logic [Loops*8-1:0] Bits = {
      8'(stream_pkg::CountBits), {3{8'(stream_pkg::KernelBits)}}, {4{8'(stream_pkg::CountBits)}}}
) (
    input logic clock,
    input logic reset,

    // The sender holds the walk until its last address is taken.
    input  logic                                   walk_valid,
    output logic                                   walk_ready,
    input  logic [       stream_pkg::SramBits-1:0] first_address,
    input  logic [Loops*stream_pkg::CountBits-1:0] last_turns,
    input  logic [ Loops*stream_pkg::SramBits-1:0] jumps,

    output logic                            valid,
    input  logic                            ready,
    output logic [stream_pkg::SramBits-1:0] address,
    output logic [               Loops-1:0] wraps     // The loops that end with this address.
);
  logic start, step;
  logic [Loops-1:0] advances;

  loop_nest #(.Loops(Loops), .Built(Built), .Bits(Bits)) nest (
      .clock, .start, .step, .last_turns, .advances, .wraps);

  address_walker #(.Loops(Loops), .Bits(stream_pkg::SramBits)) walker (
      .clock, .start, .step, .advances, .first(first_address), .jumps, .address);

  assign start = walk_valid && !valid;
  assign step = valid && ready;
  assign walk_ready = step && wraps[Loops-1];

  always_ff @(posedge clock) begin
    if (reset || walk_ready) valid <= 0;
    else if (start) valid <= 1;
  end
endmodule
