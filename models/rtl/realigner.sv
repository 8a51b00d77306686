// Turns beats that are aligned in the source into words that are aligned in the target. One side
// takes a beat a cycle and rotates it into a short queue for each byte lane; the other gives a word
// a cycle. A run of padding takes its turn between the words, as one item.
module realigner #(
    parameter int BeatBytes  = 64,
    parameter int BurstBytes = 1024
) (
    input logic clock,
    input logic reset,

    input  logic                            run_valid,
    output logic                            run_ready,
    input  logic [    $clog2(BurstBytes):0] run_source,        // The low bits.
    input  logic [stream_pkg::SramBits-1:0] run_target,
    input  logic [stream_pkg::SramBits-1:0] run_bytes,
    input  logic                            run_pads,
    input  logic [stream_pkg::FillBits-1:0] run_fill,
    input  logic                            run_last,
    input  logic                            run_ends_request,
    input  logic                            run_shares_beat,

    input  logic                   beat_valid,
    output logic                   beat_ready,
    input  logic [8*BeatBytes-1:0] beat,

    output logic                            valid,
    input  logic                            ready,
    output logic                            pads,
    output logic [stream_pkg::SramBits-1:0] address,  // Of the word, or of the padding.
    output logic [stream_pkg::SramBits-1:0] bytes,    // Of the padding.
    output logic [stream_pkg::FillBits-1:0] fill,
    output logic [         8*BeatBytes-1:0] word,
    output logic [           BeatBytes-1:0] strobes,
    output logic                            last,

    output logic request_written
);
  localparam int S = stream_pkg::SramBits;
  localparam int BeatBits = $clog2(BeatBytes);
  localparam int SourceBits = $clog2(BurstBytes) + 1;
  localparam int Depth = 3;  // A word takes bytes of two beats, and a third arrives meanwhile.

  logic reads, writes, first_beat, last_beat, last_word, runs_full, runs_empty;
  logic [BeatBytes-1:0] source_lanes, pushes, lane_full, lane_empty;

  // The source's side.
  // verilator lint_off PINCONNECTEMPTY
  beat_stepper #(.BeatBytes(BeatBytes), .Bits(SourceBits)) beats (
      .clock, .reset, .step(reads), .address(run_source), .bytes(run_bytes[SourceBits-1:0]),
      .beat_address(), .lanes(source_lanes), .is_first(first_beat), .is_last(last_beat));
  // verilator lint_on PINCONNECTEMPTY

  logic [BeatBits-1:0] turn;
  logic [8*BeatBytes-1:0] rotated;

  assign turn = run_source[BeatBits-1:0] - run_target[BeatBits-1:0];
  assign rotated = (8 * BeatBytes)'({beat, beat} >> {turn, 3'b0});
  assign pushes = BeatBytes'({source_lanes, source_lanes} >> turn);

  logic may_go;
  assign may_go = run_valid && !(first_beat && runs_full);
  assign reads = may_go && !run_pads && beat_valid && (pushes & lane_full) == 0;
  assign run_ready = run_pads ? may_go : reads && last_beat;
  assign beat_ready = reads && !(last_beat && run_shares_beat);

  // Between the sides.
  logic [S-1:0] target, word_address;
  logic is_last_run, ends_request, run_written;

  fifo #(.Bits(2 * S + stream_pkg::FillBits + 3), .Depth(Depth)) runs (
      .clock, .reset, .full(runs_full), .empty(runs_empty),
      .push(run_pads ? may_go : reads && first_beat), .pop(run_written),
      .in({run_target, run_bytes, run_fill, run_pads, run_last, run_ends_request}),
      .out({target, bytes, fill, pads, is_last_run, ends_request}));

  for (genvar i = 0; i < BeatBytes; i++) begin : lanes
    fifo #(.Bits(8), .Depth(Depth)) queue (
        .clock, .reset, .push(reads && pushes[i]), .in(rotated[8*i+:8]), .full(lane_full[i]),
        .pop(writes && strobes[i]), .out(word[8*i+:8]), .empty(lane_empty[i]));
  end

  // The target's side.
  // verilator lint_off PINCONNECTEMPTY
  beat_stepper #(.BeatBytes(BeatBytes), .Bits(S)) words (
      .clock, .reset, .step(writes), .address(target), .bytes,
      .beat_address(word_address), .lanes(strobes), .is_first(), .is_last(last_word));
  // verilator lint_on PINCONNECTEMPTY

  assign valid = !runs_empty && (pads || (strobes & lane_empty) == 0);
  assign address = pads ? target : word_address;
  assign last = is_last_run && (pads || last_word);
  assign writes = valid && ready && !pads;
  assign run_written = valid && ready && (pads || last_word);
  assign request_written = run_written && ends_request;
endmodule
