description: What DMA, with or without a slice unit, keeps the cost of slicing under 1%?
workloads: [resnet50, strided]
lowerings: [fused]
reference: skip
axes:
  slice.enabled + slice.bytes_per_cycle: [[false, 64], [true, 8], [true, 16], [true, 32], [true, 64]]
  dma.descriptor_rank: [1, 2, 3, 4]
