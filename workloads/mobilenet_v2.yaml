description: MobileNetV2 (Sandler et al., 2018) in torchvision's shapes, with seeded weights
inputs:
  image: [batch, 3, 224, 224]

blocks:
  bottleneck:
    parameters: {hidden: null, filters: null, stride: 1, expand: true, residual: true}
    layers:
      - {name: expand, when: $expand, op: Conv, filters: $hidden, kernel: 1,
         batch_norm: true, activation: relu6}
      - {name: depthwise, op: Conv, filters: $hidden, groups: $hidden, kernel: 3, stride: $stride, pad: 1,
         batch_norm: true, activation: relu6}
      - {name: project, op: Conv, filters: $filters, kernel: 1, batch_norm: true}
      - {name: add, when: $residual, op: Add, input: [project, input]}

# A bottleneck widens its input six times, so the first of a stage is narrower than the rest.
layers:
  - {name: stem, op: Conv, filters: 32, kernel: 3, stride: 2, pad: 1, batch_norm: true, activation: relu6}
  - {name: stage1, block: bottleneck, hidden: 32, filters: 16, expand: false, residual: false}
  - {name: stage2, block: bottleneck, repeat: 2, hidden: 144, filters: 24, first: {hidden: 96, stride: 2, residual: false}}
  - {name: stage3, block: bottleneck, repeat: 3, hidden: 192, filters: 32, first: {hidden: 144, stride: 2, residual: false}}
  - {name: stage4, block: bottleneck, repeat: 4, hidden: 384, filters: 64, first: {hidden: 192, stride: 2, residual: false}}
  - {name: stage5, block: bottleneck, repeat: 3, hidden: 576, filters: 96, first: {hidden: 384, residual: false}}
  - {name: stage6, block: bottleneck, repeat: 3, hidden: 960, filters: 160, first: {hidden: 576, stride: 2, residual: false}}
  - {name: stage7, block: bottleneck, hidden: 960, filters: 320, residual: false}
  - {name: head, op: Conv, filters: 1280, kernel: 1, batch_norm: true, activation: relu6}
  - {name: avgpool, op: GlobalAveragePool}
  - {name: flatten, op: Flatten}
  - {name: fc, op: Gemm, features: 1000}
