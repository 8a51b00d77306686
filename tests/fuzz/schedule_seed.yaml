version: 1
layers:
  - name: layer2.0.downsample
    lowering: slice
    steps:
      - {kind: slice, buffer_bytes: 64KiB, result: sram}
      - kind: conv
        tile: {pixels: [7, 28], groups: 2, filters: 64, channels: 32, taps: [3, 3]}
        outer: filters
        slots: {weights: 1, input: 2, residual: 2, output: 2, lists: 1, sums: 2}
        fetch: rows
        band: [2, 1, 14, 28]
        result: memory
  - name: "$a \"name\"\x0a"
    lowering: fused
