inputs:
  x: [batch, 1, 8]
layers:
  - {name: pairs, op: Conv, filters: 1, kernel: 2, stride: 3}
