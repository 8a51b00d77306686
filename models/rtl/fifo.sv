// A queue of flip-flops. An entry can leave in the cycle after it enters.
module fifo #(
    parameter int Bits  = 8,
    parameter int Depth = 2
) (
    input logic clock,
    input logic reset,

    input  logic            push,  // Never while full.
    input  logic [Bits-1:0] in,
    output logic            full,

    input  logic            pop,  // Never while empty.
    output logic [Bits-1:0] out,
    output logic            empty
);
  localparam int IndexBits = Depth > 1 ? $clog2(Depth) : 1;
  localparam int SizeBits = $clog2(Depth + 1);
  localparam logic [IndexBits-1:0] Last = IndexBits'(Depth - 1);

  logic [Bits-1:0] entries[Depth];
  logic [IndexBits-1:0] head, tail;
  logic [SizeBits-1:0] size;

  assign full  = size == SizeBits'(Depth);
  assign empty = size == 0;
  assign out   = entries[head];

  always_ff @(posedge clock) begin
    if (push) entries[tail] <= in;
    if (reset) begin
      head <= 0;
      tail <= 0;
      size <= 0;
    end else begin
      if (push) tail <= tail == Last ? 0 : tail + 1;
      if (pop) head <= head == Last ? 0 : head + 1;
      if (push != pop) size <= push ? size + 1 : size - 1;
    end
  end
endmodule
