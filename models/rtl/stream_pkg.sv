// The sizes that the blocks share. docs/rtl.md describes the blocks.
`ifndef MAX_STRIDE
`define MAX_STRIDE (1 << CountBits)
`endif
`ifndef MAX_KERNEL
`define MAX_KERNEL (1 << CountBits)
`endif
`ifndef MAX_DILATION
`define MAX_DILATION (1 << CountBits)
`endif
// verilator lint_off UNUSEDPARAM
package stream_pkg;
  localparam int AddressBits = 32;  // In the memory.
  localparam int SramBits = 24;
  localparam int CountBits = 16;  // A count or a position along one axis.
  localparam int FillBits = 32;

  // A transfer has the innermost axis, in bytes, and this many around it. Loop 0 steps through the
  // innermost axis's windows; loops 2a + 1 and 2a + 2 through the taps and windows of axis a.
  localparam int Axes = 4;
  localparam int Loops = 2 * Axes + 1;

  localparam int DescriptorBits = FillBits + AddressBits + 5 * SramBits +
      Loops * (CountBits + AddressBits + SramBits) + Axes * 4 * CountBits;

  // The loops of a `lines` engine, from the innermost: the taps and pixels of a row, the taps and
  // rows of an image, then depth, batch, strips, two axes of phases, three of pieces of the kernel,
  // and blocks of channels. Only `skip` has the two loops of taps.
  localparam int LineLoops = 13;

  // The engine's limits, as conv.max_stride, conv.max_kernel and conv.max_dilation.
  localparam int MaxStride = `MAX_STRIDE;
  localparam int MaxKernel = `MAX_KERNEL;
  localparam int MaxDilation = `MAX_DILATION;
  localparam int KernelBits = $clog2(MaxKernel);
endpackage
// verilator lint_on UNUSEDPARAM
