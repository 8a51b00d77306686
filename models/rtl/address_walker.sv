// An address that follows a loop_nest. Each loop has a jump: its own pitch, less the way that the
// loops inside it have gone. So one adder serves any pitch, stride and dilation.
module address_walker #(
    parameter int Loops = 2,
    parameter int Bits  = 32
) (
    input logic clock,
    input logic start,
    input logic step,
    input logic [Loops-1:0] advances,
    input logic [Bits-1:0] first,
    input logic [Loops*Bits-1:0] jumps,

    output logic [Bits-1:0] address
);
  logic [Bits-1:0] jump;

  always_comb begin
    jump = 0;
    for (int i = 0; i < Loops; i++) jump = jump | (jumps[i*Bits+:Bits] & {Bits{advances[i]}});
  end

  always_ff @(posedge clock) begin
    if (start) address <= first;
    else if (step) address <= address + jump;
  end
endmodule
