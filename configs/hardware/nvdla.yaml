# How NVDLA works at any size. nvdla-small and nvdla-large add their published sizes.
description: NVDLA's mechanisms at the default sizes; nvdla-small and nvdla-large extend it
conv:
  types: [int8]
  large_stride: dense
  tap_packing: none
  group_packing: false
  startup_cycles: 0
  wait_for_input: true
  tiles_cross_rows: true
output:
  gap_cycles: 1
  credit_cycles: 38           # Fitted.
  table: false
sram:
  keeps_tensors: false        # Every layer's result goes to memory.
weights:
  dequantizer_lanes: 0
dma:
  burst_bytes: 32
  descriptor_cycles: 0
  weight_channel: true
  plane_set: 4
  direct_planes: 2
  plane_stall_cycles: 0.5     # Fitted.
  row_stall_cycles: 2         # Fitted.
memory:
  device: none                # The simple memory of the bench that timed the RTL.
  latency_cycles: 50
  shared_channel: false
  whole_planes: true
