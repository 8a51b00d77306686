description: An illustrative server design, with a 128×128 systolic array, 16 MiB and HBM2
conv: {rows: 128, cols: 128, array: weight-stationary, tap_packing: all, accumulator_bytes: 4MiB}
output: {elements_per_cycle: 256}
vector: {lanes: 512}
weights: {dequantizer_lanes: 512}
sram: {bytes: 16MiB, banks: 32, word_bytes: 128}
dma: {burst_bytes: 4096, requests_in_flight: 128, weight_channel: true}
slice: {bytes_per_cycle: 512}
pad: {bytes_per_cycle: 512}
memory: {device: hbm2-2000, channels: 8}
