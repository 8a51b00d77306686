// The counters of nested loops, with loop 0 innermost.
module loop_nest #(
    parameter int Loops = 2,
    parameter logic [Loops-1:0] Built = {Loops{1'b1}},  // The others have one turn, and no logic.
    // A byte for each loop: the bits of its counter. A loop of no bits is not built either.
    parameter logic [Loops*8-1:0] Bits = {Loops{8'(stream_pkg::CountBits)}}
) (
    input logic clock,
    input logic start,
    input logic step,
    // verilator lint_off UNUSED
    input logic [Loops*stream_pkg::CountBits-1:0] last_turns,
    // verilator lint_on UNUSED

    output logic [Loops-1:0] advances,  // The one loop that the next step advances, if any.
    output logic [Loops-1:0] wraps      // The loops inside it, which the step starts again.
);
  localparam int C = stream_pkg::CountBits;

  logic [Loops-1:0] at_last;

  for (genvar i = 0; i < Loops; i++) begin : loops
    localparam logic [Loops-1:0] Inner = Loops'((1 << i) - 1);
    localparam bit Counts = Built[i] && Bits[i*8+:8] != 0;
    localparam int Width = Counts ? 32'(Bits[i*8+:8]) : C;
    logic [Width-1:0] turn;

    assign at_last[i]  = !Counts || turn == last_turns[i*C+:Width];
    assign advances[i] = (at_last & Inner) == Inner && !at_last[i];
    assign wraps[i]    = (at_last & Inner) == Inner && at_last[i];

    always_ff @(posedge clock) begin
      if (start || (step && wraps[i])) turn <= 0;
      else if (step && advances[i]) turn <= turn + 1;
    end
  end
endmodule
