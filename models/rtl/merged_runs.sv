// The runs of a run_generator, each marked with whether it ends its memory request. A run joins
// the one before if it follows on, in the same burst, without leaving a whole beat unused.
module merged_runs #(
    parameter int BeatBytes  = 64,
    parameter int BurstBytes = 1024,
    parameter int Levels     = 5,
    parameter bit Windows    = 1,
    parameter bit Merges     = 1
) (
    input logic clock,
    input logic reset,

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
    output logic                               last,
    output logic                               ends_request,
    output logic                               shares_beat    // With the next run.
);
  localparam int A = stream_pkg::AddressBits;
  localparam int S = stream_pkg::SramBits;
  localparam int BeatBits = $clog2(BeatBytes);
  localparam int BurstBits = $clog2(BurstBytes);
  localparam int BeatIndexBits = BurstBits - BeatBits + 1;

  logic next_valid, next_ready, next_pads, next_last;
  logic [A-1:0] next_source;
  logic [S-1:0] next_target, next_bytes;
  logic [stream_pkg::FillBits-1:0] next_fill;

  run_generator #(.BurstBytes(BurstBytes), .Levels(Levels), .Windows(Windows)) generator (
      .clock, .reset, .descriptor_valid, .descriptor_ready, .descriptor,
      .valid(next_valid), .ready(next_ready), .source(next_source), .target(next_target),
      .bytes(next_bytes), .pads(next_pads), .fill(next_fill), .last(next_last));

  // Offsets in the burst.
  logic [BurstBits-1:0] last_byte, next_byte;
  logic [BeatIndexBits-1:0] beats_apart;
  logic joins;

  assign last_byte = source[BurstBits-1:0] + bytes[BurstBits-1:0] - 1;
  assign next_byte = next_source[BurstBits-1:0];
  assign beats_apart = BeatIndexBits'(next_byte >> BeatBits) - BeatIndexBits'(last_byte >> BeatBits);
  assign joins = Merges && !last && !pads && !next_pads && next_byte > last_byte &&
      beats_apart <= 1 && next_source[A-1:BurstBits] == source[A-1:BurstBits];

  assign ends_request = !pads && !joins;
  assign shares_beat = joins && beats_apart == 0;

  // The generator never pauses within a transfer, so the run after a held one is always in view.
  assign next_ready = !valid || ready;

  always_ff @(posedge clock) begin
    if (reset) valid <= 0;
    else if (next_ready) valid <= next_valid;

    if (next_ready) begin
      {source, target, bytes} <= {next_source, next_target, next_bytes};
      {pads, fill, last} <= {next_pads, next_fill, next_last};
    end
  end
endmodule
