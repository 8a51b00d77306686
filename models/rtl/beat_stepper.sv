// Steps through the aligned beats that a run touches, and says which of their bytes are the run's.
module beat_stepper #(
    parameter int BeatBytes = 64,
    parameter int Bits      = 24   // Of an address. The run is shorter than half of that space.
) (
    input logic clock,
    input logic reset,
    input logic step,
    input logic [Bits-1:0] address,
    input logic [Bits-1:0] bytes,

    output logic [     Bits-1:0] beat_address,
    output logic [BeatBytes-1:0] lanes,
    output logic                 is_first,
    output logic                 is_last
);
  localparam int BeatBits = $clog2(BeatBytes);
  localparam int IndexBits = Bits - BeatBits;
  localparam logic [BeatBytes-1:0] All = {BeatBytes{1'b1}};

  logic [IndexBits-1:0] done, beat;
  logic [Bits-1:0] last_byte;

  assign last_byte = address + bytes - 1;
  assign beat = address[Bits-1:BeatBits] + done;
  assign beat_address = {beat, BeatBits'(0)};
  assign is_first = done == 0;
  assign is_last = beat == last_byte[Bits-1:BeatBits];
  assign lanes = (is_first ? All << address[BeatBits-1:0] : All) &
      (is_last ? All >> ~last_byte[BeatBits-1:0] : All);

  always_ff @(posedge clock) begin
    if (reset || (step && is_last)) done <= 0;
    else if (step) done <= done + 1;
  end
endmodule
