description: A benchmark of the sweep itself, with 1,000 ResNet-50 points
workloads: [resnet50]
lowerings: [slice, fused]
trials: false
axes:
  conv.rows: [16, 24, 32, 48, 64]
  conv.cols: [16, 24, 32, 48, 64]
  sram.bytes: {from: 512KiB, to: 2816KiB, step: 256KiB}
  memory.channels: [1, 2]
