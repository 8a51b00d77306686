// Asks the memory for a transfer's runs. A request goes only when it has a slot and room in the
// FIFO, and keeps both until its last word is written.
module requester #(
    parameter int BeatBytes  = 64,
    parameter int BurstBytes = 1024,
    parameter int Levels     = 5,
    parameter bit Windows    = 1,
    parameter bit Merges     = 1,
    parameter int InFlight   = 32,
    parameter int FifoBeats  = 16     // At least a burst.
) (
    input logic clock,
    input logic reset,

    input  logic                                  descriptor_valid,
    output logic                                  descriptor_ready,
    input  logic [stream_pkg::DescriptorBits-1:0] descriptor,

    output logic                               request_valid,
    input  logic                               request_ready,
    output logic [stream_pkg::AddressBits-1:0] request_address,
    output logic [    $clog2(FifoBeats+1)-1:0] request_beats,

    input logic request_written  // The oldest.
);
  localparam int A = stream_pkg::AddressBits;
  localparam int BeatBits = $clog2(BeatBytes);
  localparam int BurstBits = $clog2(BurstBytes);
  localparam int RoomBits = $clog2(FifoBeats + 1);

  logic valid, ready, ends_request, pads;
  logic [A-1:0] source;
  // verilator lint_off UNUSED
  logic [stream_pkg::SramBits-1:0] bytes;  // A run that is not padding fits a burst.
  // verilator lint_on UNUSED

  // verilator lint_off PINCONNECTEMPTY
  merged_runs #(
      .BeatBytes(BeatBytes), .BurstBytes(BurstBytes), .Levels(Levels), .Windows(Windows),
      .Merges(Merges)
  ) runs (
      .clock, .reset, .descriptor_valid, .descriptor_ready, .descriptor,
      .valid, .ready, .source, .bytes, .pads, .ends_request,
      .target(), .fill(), .last(), .shares_beat());

  logic no_slot, sent;
  logic [RoomBits-1:0] room, freed_beats;

  fifo #(.Bits(RoomBits), .Depth(InFlight)) slots (
      .clock, .reset, .push(sent), .in(request_beats), .full(no_slot),
      .pop(request_written), .out(freed_beats), .empty());
  // verilator lint_on PINCONNECTEMPTY

  // Offsets in the burst.
  logic is_open;
  logic [BurstBits-1:0] opened_at, first_byte, last_byte;

  assign first_byte = is_open ? opened_at : source[BurstBits-1:0];
  assign last_byte = source[BurstBits-1:0] + bytes[BurstBits-1:0] - 1;

  assign request_address = {source[A-1:BurstBits], first_byte};
  assign request_beats = RoomBits'(last_byte >> BeatBits) - RoomBits'(first_byte >> BeatBits) + 1;
  assign request_valid = valid && ends_request && !no_slot && request_beats <= room;
  assign sent = request_valid && request_ready;
  assign ready = !ends_request || sent;

  always_ff @(posedge clock) begin
    opened_at <= first_byte;
    if (reset) begin
      is_open <= 0;
      room <= RoomBits'(FifoBeats);
    end else begin
      if (valid && ready) is_open <= !pads && !ends_request;
      room <= room - (sent ? request_beats : 0) + (request_written ? freed_beats : 0);
    end
  end
endmodule
