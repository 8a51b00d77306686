description: Every form of float kernel, on sizes that fill no vector, and the vector unit's functions
inputs:
  image: [1, 5, 20, 20]
layers:
  - {name: stem, op: Conv, filters: 40, kernel: 2, stride: 3, pad: 1, batch_norm: true, activation: relu}
  - {name: depthwise, op: Conv, filters: 40, groups: 40, kernel: 3, pad: 1, activation: relu6}
  - {name: grouped, op: Conv, filters: 40, groups: 8, kernel: 3, pad: 1}
  - {name: residual, op: Add, input: [grouped, stem], activation: relu}
  - {name: odd, op: Conv, filters: 19, kernel: 3}
  - {name: gate, op: Sigmoid}
  - {op: MaxPool, kernel: 2, stride: 2}
  - {op: Flatten}
  - {name: fc, op: Gemm, features: 150}
  - {name: scores, op: Softmax}
outputs: [residual, gate, fc, scores]
