description: 3-D ResNet-18 (Tran et al., 2018) in torchvision's shapes, with seeded weights
inputs:
  clip: [batch, 3, 16, 112, 112]

blocks:
  basic:
    parameters: {filters: null, stride: 1, project: false}
    layers:
      - {name: conv1, op: Conv, filters: $filters, kernel: 3, stride: $stride, pad: 1,
         batch_norm: true, activation: relu}
      - {name: conv2, op: Conv, filters: $filters, kernel: 3, pad: 1, batch_norm: true}
      - {name: downsample, when: $project, input: input, op: Conv, filters: $filters, kernel: 1,
         stride: $stride, batch_norm: true}
      - {name: add, op: Add, input: [conv2, downsample], activation: relu}

layers:
  - {name: stem, op: Conv, filters: 64, kernel: [3, 7, 7], stride: [1, 2, 2], pad: [1, 3, 3],
     batch_norm: true, activation: relu}
  - {name: layer1, block: basic, repeat: 2, filters: 64}
  - {name: layer2, block: basic, repeat: 2, filters: 128, first: {stride: 2, project: true}}
  - {name: layer3, block: basic, repeat: 2, filters: 256, first: {stride: 2, project: true}}
  - {name: layer4, block: basic, repeat: 2, filters: 512, first: {stride: 2, project: true}}
  - {name: avgpool, op: GlobalAveragePool}
  - {name: flatten, op: Flatten}
  - {name: fc, op: Gemm, features: 400}
