// The data path of a `lines` engine, for any kernel and channels with kh × kw × c <= Rows. The
// window is kw columns of kh pixels of c elements, with the newest column and pixel lowest. What
// lies above those elements means nothing.
module window_register #(
    parameter int Rows = 72,
    parameter int Bits = 8    // Of an element.
) (
    input logic clock,
    input logic step,

    input logic [$clog2(Rows+1)-1:0] pixel_elements,  // c
    input logic [$clog2(Rows+1)-1:0] column_elements, // kh × c

    input  logic [Rows*Bits-1:0] pixel,
    // verilator lint_off UNUSED
    input  logic [Rows*Bits-1:0] above,   // The kh - 1 pixels over it, from the line buffers.
    // verilator lint_on UNUSED
    output logic [Rows*Bits-1:0] column,  // The line buffers keep its lowest kh - 1 pixels.
    output logic [Rows*Bits-1:0] window
);
  localparam int IndexBits = $clog2(Rows + 1);
  localparam logic [$clog2(Bits)-1:0] InElement = 0;

  // The oldest of k columns or pixels drops out, so only (k - 1) / k of the elements are shifted.
  localparam bit Shifts = stream_pkg::MaxKernel > 1;
  localparam int KeptBits = Shifts ? (Rows - Rows / stream_pkg::MaxKernel) * Bits : 1;

  logic [Rows*Bits-1:0] older_pixels, older_columns;

  // verilator lint_off WIDTH
  assign older_pixels  = Shifts ? above[KeptBits-1:0] << {pixel_elements, InElement} : pixel;
  assign older_columns = Shifts ? window[KeptBits-1:0] << {column_elements, InElement} : pixel;
  // verilator lint_on WIDTH

  for (genvar i = 0; i < Rows; i++) begin : elements
    localparam int At = i * Bits;

    assign column[At+:Bits] =
        IndexBits'(i) < pixel_elements ? pixel[At+:Bits] : older_pixels[At+:Bits];

    always_ff @(posedge clock) begin
      if (step)
        window[At+:Bits] <=
            IndexBits'(i) < column_elements ? column[At+:Bits] : older_columns[At+:Bits];
    end
  end
endmodule
