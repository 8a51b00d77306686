// The counters of nested loops, with loop 0 innermost.
module loop_nest #(
    parameter int Loops = 2,
    parameter logic [Loops-1:0] Built = {Loops{1'b1}}  // The others have one turn, and no logic.
) (
    input logic clock,
    input logic start,
    input logic step,
    input logic [Loops*stream_pkg::CountBits-1:0] last_turns,

    output logic [Loops-1:0] advances,  // The one loop that the next step advances, if any.
    output logic [Loops-1:0] wraps      // The loops inside it, which the step starts again.
);
  localparam int C = stream_pkg::CountBits;

  logic [Loops-1:0] at_last;

  for (genvar i = 0; i < Loops; i++) begin : loops
    localparam logic [Loops-1:0] Inner = Loops'((1 << i) - 1);
    logic [C-1:0] turn;

    assign at_last[i]  = !Built[i] || turn == last_turns[i*C+:C];
    assign advances[i] = (at_last & Inner) == Inner && !at_last[i];
    assign wraps[i]    = (at_last & Inner) == Inner && at_last[i];

    always_ff @(posedge clock) begin
      if (start || (step && wraps[i])) turn <= 0;
      else if (step && advances[i]) turn <= turn + 1;
    end
  end
endmodule
