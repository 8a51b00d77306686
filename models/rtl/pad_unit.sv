// Owns the load stream's SRAM port. Words pass straight through, and a run of padding holds them
// up while it is written, a word a cycle.
module pad_unit #(
    parameter int BeatBytes = 64  // At least the fill's 4.
) (
    input logic clock,
    input logic reset,

    input  logic                            valid,
    output logic                            ready,
    input  logic                            pads,
    input  logic [stream_pkg::SramBits-1:0] address,  // Of the word, or of the padding.
    input  logic [stream_pkg::SramBits-1:0] bytes,    // Of the padding.
    input  logic [stream_pkg::FillBits-1:0] fill,     // Repeats from the padding's first byte.
    input  logic [         8*BeatBytes-1:0] word,
    input  logic [           BeatBytes-1:0] strobes,

    output logic                            write_valid,
    input  logic                            write_ready,
    output logic [stream_pkg::SramBits-1:0] write_address,
    output logic [         8*BeatBytes-1:0] write_word,
    output logic [           BeatBytes-1:0] write_strobes
);
  localparam int F = stream_pkg::FillBits;

  logic last_word;
  logic [stream_pkg::SramBits-1:0] pad_address;
  logic [BeatBytes-1:0] pad_strobes;
  logic [F-1:0] aligned_fill;

  // verilator lint_off PINCONNECTEMPTY
  beat_stepper #(.BeatBytes(BeatBytes), .Bits(stream_pkg::SramBits)) words (
      .clock, .reset, .step(valid && pads && write_ready), .address, .bytes,
      .beat_address(pad_address), .lanes(pad_strobes), .is_first(), .is_last(last_word));
  // verilator lint_on PINCONNECTEMPTY

  assign aligned_fill = F'({fill, fill} >> {2'd0 - address[1:0], 3'b0});

  assign write_valid = valid;
  assign write_address = pads ? pad_address : address;
  assign write_word = pads ? {(8 * BeatBytes / F) {aligned_fill}} : word;
  assign write_strobes = pads ? pad_strobes : strobes;
  assign ready = write_ready && (!pads || last_word);
endmodule
