description: RegNetX-400MF (Radosavovic et al., 2020) in torchvision's shapes, seeded weights
inputs:
  image: [batch, 3, 224, 224]

blocks:
  x:
    parameters: {filters: null, groups: null, stride: 1, project: false}
    layers:
      - {name: a, op: Conv, filters: $filters, kernel: 1, batch_norm: true, activation: relu}
      - {name: b, op: Conv, filters: $filters, groups: $groups, kernel: 3, stride: $stride, pad: 1,
         batch_norm: true, activation: relu}
      - {name: c, op: Conv, filters: $filters, kernel: 1, batch_norm: true}
      - {name: proj, when: $project, input: input, op: Conv, filters: $filters, kernel: 1,
         stride: $stride, batch_norm: true}
      - {name: add, op: Add, input: [c, proj], activation: relu}

# Every group is 16 channels wide.
layers:
  - {name: stem, op: Conv, filters: 32, kernel: 3, stride: 2, pad: 1, batch_norm: true, activation: relu}
  - {name: stage1, block: x, repeat: 1, filters: 32, groups: 2, first: {stride: 2, project: true}}
  - {name: stage2, block: x, repeat: 2, filters: 64, groups: 4, first: {stride: 2, project: true}}
  - {name: stage3, block: x, repeat: 7, filters: 160, groups: 10, first: {stride: 2, project: true}}
  - {name: stage4, block: x, repeat: 12, filters: 400, groups: 25, first: {stride: 2, project: true}}
  - {name: avgpool, op: GlobalAveragePool}
  - {name: flatten, op: Flatten}
  - {name: fc, op: Gemm, features: 1000}
