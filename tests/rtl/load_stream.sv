// The load path, with windows, in front of the pad unit, as they stand on the load stream.
module load_stream #(
    parameter int BeatBytes  = 64,
    parameter int BurstBytes = 1024,
    parameter int Merges     = 1,
    parameter int InFlight   = 32,
    parameter int FifoBeats  = 16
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
    input  logic                               answer_valid,
    input  logic [            8*BeatBytes-1:0] answer,

    output logic                            write_valid,
    input  logic                            write_ready,
    output logic [stream_pkg::SramBits-1:0] write_address,
    output logic [         8*BeatBytes-1:0] write_word,
    output logic [           BeatBytes-1:0] write_strobes,
    output logic                            transfer_ends
);
  logic valid, ready, pads, last;
  logic [stream_pkg::SramBits-1:0] address, bytes;
  logic [stream_pkg::FillBits-1:0] fill;
  logic [8*BeatBytes-1:0] word;
  logic [BeatBytes-1:0] strobes;

  load_path #(
      .BeatBytes(BeatBytes), .BurstBytes(BurstBytes), .Merges(Merges != 0),
      .InFlight(InFlight), .FifoBeats(FifoBeats), .Descriptors(3)
  ) path (.*);

  pad_unit #(.BeatBytes(BeatBytes)) pad (.*);

  assign transfer_ends = valid && ready && last;
endmodule
