description: Gemmini's default design, with a 16×16 weight-stationary int8 array behind an L2 cache
conv:
  array: weight-stationary
  rows: 16
  cols: 16
  types: [int8]
  large_stride: dense
  tap_packing: none
  group_packing: false
  accumulator_bytes: 64KiB
  overlaps_passes: true
  pixel_group: 16
  pixel_group_cycles: 7       # Fitted. The RTL's least is 4, but commands arrive more slowly.
output: {elements_per_cycle: 16, table: false}
vector: {lanes: 16}
sram: {bytes: 256KiB, banks: 4, word_bytes: 16, keeps_tensors: false, keeps_tiles: false}
dma: {burst_bytes: 64, requests_in_flight: 16, merges_runs: false, joins_rows: false}
weights: {tiled: false, dequantizer_lanes: 0}
slice: {enabled: false}
pad: {bytes_per_cycle: 16}
system:
  cache_bytes: 512KiB
  cache_ways: 8
  cache_bytes_per_cycle: 16
memory:                       # The link stands for the last-level cache and the DRAM behind the L2.
  device: none
  bytes_per_cycle: 8          # Fitted.
  shared_channel: false
