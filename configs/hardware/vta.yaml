description: VTA's default design, with a 16×16 int8 GEMM core on a 64-bit bus
conv:
  rows: 16
  cols: 16
  types: [int8]
  large_stride: dense
  tap_packing: none
  group_packing: false
  accumulator_bytes: 128KiB
output:
  blocks_engine: true
  elements_per_cycle: 16
  gap_cycles: 9               # Fitted. It stands for the ALU's passes: clear, bias, shift and clip.
  table: false
vector: {lanes: 16}
# 32 KiB of inputs, 256 KiB of weights and 32 KiB of outputs, each with ports of its own.
sram: {bytes: 320KiB, banks: 32, ports: 2, word_bytes: 16, keeps_tensors: false}
dma: {burst_bytes: 128, requests_in_flight: 1, merges_runs: false}
weights: {dequantizer_lanes: 0}
slice: {enabled: false}
pad: {bytes_per_cycle: 16}
memory: {device: none, channel_block: 16, latency_cycles: 1, bytes_per_cycle: 8, line_bytes: 8, shared_channel: false}
