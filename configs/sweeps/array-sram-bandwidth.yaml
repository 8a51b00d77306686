description: Which array, SRAM and bandwidth for ResNet-50?
workloads: [resnet50]
axes:
  conv.rows + conv.cols: [[16, 16], [32, 16], [32, 32], [64, 32], [64, 64]]
  sram.bytes: {from: 256KiB, to: 4MiB, times: 2}
  memory.channels: [1, 2, 4]
