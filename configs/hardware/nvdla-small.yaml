description: NVDLA's nv_small, with 64 int8 MACs and a 128 KiB buffer, on a simple 64-bit memory
conv:
  rows: 8
  cols: 8
  types: [int8]
  large_stride: dense
  tap_packing: none
  group_packing: false
  startup_cycles: 0
  weight_load_cycles: 8       # One filter's 8 weights a cycle.
  accumulator_bytes: 2048
  wait_for_input: true
output:
  elements_per_cycle: 0.704   # One element every 1.42 cycles, as measured on the RTL.
vector:
  lanes: 1
sram:
  bytes: 128KiB
  keeps_tensors: false        # Every layer's result goes to memory.
  banks: 32
  word_bytes: 8
dma:
  burst_bytes: 32
  requests_in_flight: 64
  descriptor_cycles: 0
  weight_channel: true
  interleave_planes: 2        # As measured on the RTL: wider inputs load at 6.3 bytes a cycle.
  interleave_bytes_per_cycle: 6.3
memory:
  channel_block: 8
  latency_cycles: 50
  bytes_per_cycle: 8
  line_bytes: 8
  shared_channel: false
