description: An illustrative edge design, with 512 int8 or fp16 MACs, 256 KiB and one LPDDR channel
clock: {mhz: 800}
conv: {rows: 32, cols: 16, types: [fp16, int8], accumulator_bytes: 32KiB}
output: {elements_per_cycle: 8}
vector: {lanes: 16}
sram: {bytes: 256KiB, banks: 8}
slice: {bytes_per_cycle: 32}
pad: {bytes_per_cycle: 32}
