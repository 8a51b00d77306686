description: A small network with kernels above 1 under larger strides, mixed axes, dilation and padding
inputs:
  image: [batch, 8, 190, 190]

layers:
  # Stride > kernel on both axes: 190×190 to 64×64.
  - {name: both_axes, op: Conv, filters: 32, kernel: 2, stride: 3, pad: 1, activation: relu}
  # No rewrite needed.
  - {name: plain, op: Conv, filters: 32, kernel: 3, pad: 1, batch_norm: true, activation: relu}
  # Only the height is sliced: 64×64 to 17×32.
  - {name: height_only, op: Conv, filters: 48, kernel: 3, stride: [4, 2],
     pad: {top: 2, bottom: 1, left: 1}, activation: relu}
  # Only the width is sliced, and its taps are dilated: 17×32 to 17×11.
  - {name: dilated, op: Conv, filters: 64, kernel: [3, 2], stride: [1, 3], dilation: 2,
     pad: [2, 1], activation: relu}
  # ResNet's case: 17×11 to 9×6.
  - {name: pointwise, op: Conv, filters: 64, kernel: 1, stride: 2, activation: relu}
  - {name: pool, op: GlobalAveragePool}
  - {name: flatten, op: Flatten}
  - {name: fc, op: Gemm, features: 10}
