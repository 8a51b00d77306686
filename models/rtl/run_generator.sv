// Walks a transfer, and gives one run a cycle in the target's order. A run is all padding or all
// source bytes, and those never cross a multiple of BurstBytes.
//
// A plain DMA has one loop for each outer axis. Windows add a loop of taps to each, and a loop of
// windows to the innermost axis. The descriptor's fields for what is not built are ignored.
module run_generator #(
    parameter int BurstBytes = 1024,
    parameter int Levels     = 5,     // The axes, with the innermost.
    parameter bit Windows    = 1
) (
    input logic clock,
    input logic reset,

    // The sender holds the descriptor until its last run is taken.
    input  logic                                  descriptor_valid,
    output logic                                  descriptor_ready,
    input  logic [stream_pkg::DescriptorBits-1:0] descriptor,

    output logic                               valid,
    input  logic                               ready,
    output logic [stream_pkg::AddressBits-1:0] source,
    output logic [   stream_pkg::SramBits-1:0] target,
    output logic [   stream_pkg::SramBits-1:0] bytes,
    output logic                               pads,
    output logic [   stream_pkg::FillBits-1:0] fill,
    output logic                               last
);
  localparam int A = stream_pkg::AddressBits;
  localparam int S = stream_pkg::SramBits;
  localparam int C = stream_pkg::CountBits;
  localparam int Axes = stream_pkg::Axes;
  localparam int Loops = stream_pkg::Loops;
  localparam int BurstBits = $clog2(BurstBytes);
  localparam logic [Loops-1:0] Built =
      {{Axes{1'b1, Windows}}, Windows} & Loops'((1 << (2 * Levels - 1)) - 1);

  logic [A-1:0] first_source;
  logic [S-1:0] first_target, window_bytes, first_byte, size_bytes, stride_bytes;
  logic [Loops*C-1:0] last_turns;
  logic [Loops*A-1:0] source_jumps;
  logic [Loops*S-1:0] target_jumps;
  logic [Axes*C-1:0] firsts, sizes, tap_jumps, window_jumps;

  assign {window_jumps, tap_jumps, sizes, firsts, target_jumps, source_jumps, last_turns,
          stride_bytes, size_bytes, first_byte, window_bytes, first_target, first_source,
          fill} = descriptor;

  // Where the current window is.
  logic start, step;
  logic [Loops-1:0] advances, wraps;
  logic [A-1:0] window_source;
  logic [S-1:0] window_target;

  loop_nest #(.Loops(Loops), .Built(Built)) nest (
      .clock, .start, .step, .last_turns, .advances, .wraps);

  address_walker #(.Loops(Loops), .Bits(A)) sources (
      .clock, .start, .step, .advances,
      .first(first_source), .jumps(source_jumps), .address(window_source));

  address_walker #(.Loops(Loops), .Bits(S)) targets (
      .clock, .start, .step, .advances,
      .first(first_target), .jumps(target_jumps), .address(window_target));

  // Whether it is inside the source on each outer axis. A position before 0 wraps to a large one.
  logic [Axes-1:0] in_source;

  for (genvar a = 0; a < Axes; a++) begin : axes
    logic [C-1:0] position;
    logic [C-1:0] jump;

    assign jump = !Windows ? 1 : advances[2*a+1] ? tap_jumps[a*C+:C] : window_jumps[a*C+:C];
    assign in_source[a] = !Built[2*a+2] || position < sizes[a*C+:C];

    always_ff @(posedge clock) begin
      if (start || (step && wraps[2*a+2])) position <= firsts[a*C+:C];
      else if (step && wraps[2*a]) position <= position + jump;
    end
  end

  // The next run of the window ends at an edge of the source, of a burst or of the window.
  logic [S-1:0] window_position, offset, position, to_edge, to_burst, to_end, reach;
  logic before_source, after_source, ends_window;

  assign position = (Windows ? window_position : first_byte) + offset;
  assign before_source = position[S-1];
  assign after_source = !(&in_source) || (!before_source && position >= size_bytes);
  assign pads = before_source || after_source;

  assign source = window_source + A'(offset);
  assign target = window_target + offset;
  assign to_edge = (before_source ? 0 : size_bytes) - position;
  assign to_burst = S'(BurstBytes) - S'(source[BurstBits-1:0]);
  assign to_end = window_bytes - offset;
  assign reach = pads || to_edge < to_burst ? to_edge : to_burst;
  assign ends_window = after_source || to_end <= reach;
  assign bytes = ends_window ? to_end : reach;
  assign last = ends_window && wraps[Loops-1];

  assign start = descriptor_valid && !valid;
  assign step = valid && ready && ends_window;
  assign descriptor_ready = step && last;

  always_ff @(posedge clock) begin
    if (reset || descriptor_ready) valid <= 0;
    else if (start) valid <= 1;

    if (start || step) offset <= 0;
    else if (ready) offset <= offset + bytes;

    if (start || (step && wraps[0])) window_position <= first_byte;
    else if (step) window_position <= window_position + stride_bytes;
  end
endmodule
