description: What DMA and slice unit keep the cost of slicing under 1%?
workloads: [resnet50, strided]
lowerings: [fused]
reference: skip
axes:
  slice.bytes_per_cycle: {from: 2, to: 64, times: 2}
  dma.descriptor_rank: [1, 2, 4]
