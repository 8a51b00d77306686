// The DMA's load channel: fetches a transfer from the memory, and gives it to the pad unit as
// aligned words. The slice unit, and the fetch logic of a `skip` engine, are what Windows adds.
//
//   descriptor ─┬─▶ requester ═══ memory ═══▶ FIFO ─▶ realigner ─▶ pad unit
//               └─▶ queue ─▶ the same runs again ────────┘
//
// Walking the runs twice is smaller than remembering every run that is in flight.
module load_path #(
    parameter int BeatBytes   = 64,
    parameter int BurstBytes  = 1024,
    parameter int Levels      = 5,
    parameter bit Windows     = 1,
    parameter bit Merges      = 1,
    parameter int InFlight    = 32,
    parameter int FifoBeats   = 16,    // At least a burst.
    parameter int Descriptors = 2      // Under way at once.
) (
    input logic clock,
    input logic reset,

    input  logic                                  descriptor_valid,
    output logic                                  descriptor_ready,
    input  logic [stream_pkg::DescriptorBits-1:0] descriptor,

    // The memory answers in order, with the aligned beats from the one that holds the address.
    output logic                               request_valid,
    input  logic                               request_ready,
    output logic [stream_pkg::AddressBits-1:0] request_address,
    output logic [    $clog2(FifoBeats+1)-1:0] request_beats,
    input  logic                               answer_valid,
    input  logic [            8*BeatBytes-1:0] answer,

    // As the realigner's.
    output logic                            valid,
    input  logic                            ready,
    output logic                            pads,
    output logic [stream_pkg::SramBits-1:0] address,
    output logic [stream_pkg::SramBits-1:0] bytes,
    output logic [stream_pkg::FillBits-1:0] fill,
    output logic [         8*BeatBytes-1:0] word,
    output logic [           BeatBytes-1:0] strobes,
    output logic                            last
);
  logic is_queued, queue_full, queue_empty, replayed, request_written;
  logic [stream_pkg::DescriptorBits-1:0] oldest;

  always_ff @(posedge clock) begin
    if (reset || descriptor_ready) is_queued <= 0;
    else if (descriptor_valid && !queue_full) is_queued <= 1;
  end

  fifo #(.Bits(stream_pkg::DescriptorBits), .Depth(Descriptors)) queue (
      .clock, .reset, .push(descriptor_valid && !is_queued && !queue_full), .in(descriptor),
      .full(queue_full), .pop(replayed), .out(oldest), .empty(queue_empty));

  requester #(
      .BeatBytes(BeatBytes), .BurstBytes(BurstBytes), .Levels(Levels), .Windows(Windows),
      .Merges(Merges), .InFlight(InFlight), .FifoBeats(FifoBeats)
  ) requests (
      .clock, .reset, .descriptor_valid(descriptor_valid && (is_queued || !queue_full)),
      .descriptor_ready, .descriptor,
      .request_valid, .request_ready, .request_address, .request_beats, .request_written);

  logic no_beat, beat_ready;
  logic [8*BeatBytes-1:0] beat;

  // verilator lint_off PINCONNECTEMPTY
  fifo #(.Bits(8 * BeatBytes), .Depth(FifoBeats)) answers (
      .clock, .reset, .push(answer_valid), .in(answer), .full(),
      .pop(beat_ready), .out(beat), .empty(no_beat));
  // verilator lint_on PINCONNECTEMPTY

  logic run_valid, run_ready, run_pads, run_last, run_ends_request, run_shares_beat;
  logic [stream_pkg::SramBits-1:0] run_target, run_bytes;
  logic [stream_pkg::FillBits-1:0] run_fill;
  // verilator lint_off UNUSED
  logic [stream_pkg::AddressBits-1:0] run_source;
  // verilator lint_on UNUSED

  merged_runs #(
      .BeatBytes(BeatBytes), .BurstBytes(BurstBytes), .Levels(Levels), .Windows(Windows),
      .Merges(Merges)
  ) replay (
      .clock, .reset,
      .descriptor_valid(!queue_empty), .descriptor_ready(replayed), .descriptor(oldest),
      .valid(run_valid), .ready(run_ready), .source(run_source), .target(run_target),
      .bytes(run_bytes), .pads(run_pads), .fill(run_fill), .last(run_last),
      .ends_request(run_ends_request), .shares_beat(run_shares_beat));

  realigner #(.BeatBytes(BeatBytes), .BurstBytes(BurstBytes)) realign (
      .clock, .reset, .run_valid, .run_ready, .run_source(run_source[$clog2(BurstBytes):0]),
      .run_target, .run_bytes, .run_pads, .run_fill, .run_last, .run_ends_request, .run_shares_beat,
      .beat_valid(!no_beat), .beat_ready, .beat,
      .valid, .ready, .pads, .address, .bytes, .fill, .word, .strobes, .last, .request_written);
endmodule
