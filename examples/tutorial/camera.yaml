# The smallest design that runs both networks at their rates, on 0.7 W or less.
workloads:
  - {workload: net.onnx, fps: 200}
  - {workload: mobilenet_v2, fps: 60}
hardware: edge
precision: int8
axes:
  clock.mhz: [400, 800]
  conv.rows + conv.cols: [16, [32, 16], 32, [64, 32]]
  sram.bytes: [256KiB, 1MiB]
goal: {max_average_watts: 0.7, minimise: area}
