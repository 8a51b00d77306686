description: One large core or four small ones? 4,096 MACs and 2 MiB of SRAM either way
workloads: [resnet50, mobilenet_v2, transformer]
precision: int8
axes:
  system.cores + conv.rows + conv.cols + sram.bytes:
    [[1, 64, 64, 2MiB], [2, 64, 32, 1MiB], [4, 32, 32, 512KiB]]
  system.cache_bytes: [0, 2MiB]
  memory.channels: [1, 4]
goal: {minimise: time}
