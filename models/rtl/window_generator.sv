// The input of a `lines` engine: a pixel streams in each cycle, and whole windows go to the array.
// The SRAM and the line buffers are outside, and answer in the cycle in which they are addressed.
module window_generator #(
    parameter int Rows         = 72,
    parameter int Bits         = 8,
    parameter bit LargeStrides = 0,
    parameter bit Skips        = 0
) (
    input logic clock,
    input logic reset,

    // As those of line_addresses and window_register.
    input  logic walk_valid,
    output logic walk_ready,
    input  logic [stream_pkg::SramBits-1:0] first_address,
    input  logic [stream_pkg::LineLoops*stream_pkg::CountBits-1:0] last_turns,
    input  logic [stream_pkg::LineLoops*stream_pkg::SramBits-1:0] jumps,
    input  logic [2*stream_pkg::CountBits-1:0] first_waits,
    input  logic [2*stream_pkg::CountBits-1:0] waits,
    input  logic [stream_pkg::CountBits-1:0] first_column,
    input  logic [$clog2(Rows+1)-1:0] pixel_elements,
    input  logic [$clog2(Rows+1)-1:0] column_elements,

    // A step reads a pixel, and replaces one word of the line buffers.
    output logic                             step,
    output logic [ stream_pkg::SramBits-1:0] pixel_address,
    input  logic [            Rows*Bits-1:0] pixel,
    output logic [stream_pkg::CountBits-1:0] line_address,
    input  logic [            Rows*Bits-1:0] line_read,
    output logic [            Rows*Bits-1:0] line_write,

    output logic                 window_valid,
    input  logic                 window_ready,
    output logic [Rows*Bits-1:0] window
);
  logic valid, ready, ends_window;

  line_addresses #(.Rows(Rows), .LargeStrides(LargeStrides), .Skips(Skips)) addresses (
      .clock, .reset, .walk_valid, .walk_ready, .first_address, .last_turns, .jumps,
      .first_waits, .waits, .first_column,
      .valid, .ready, .address(pixel_address), .column(line_address), .ends_window);

  window_register #(.Rows(Rows), .Bits(Bits)) shifter (
      .clock, .step, .pixel_elements, .column_elements,
      .pixel, .above(line_read), .column(line_write), .window);

  assign ready = !window_valid || window_ready;
  assign step  = valid && ready;

  always_ff @(posedge clock) begin
    if (reset) window_valid <= 0;
    else if (ready) window_valid <= valid && ends_window;
  end
endmodule
