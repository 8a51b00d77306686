description: ResNet-50 (He et al., 2015) in torchvision's v1.5 shapes, with seeded weights
inputs:
  image: [batch, 3, 224, 224]

blocks:
  bottleneck:
    parameters: {width: null, filters: null, stride: 1, project: false}
    layers:
      - {name: conv1, op: Conv, filters: $width, kernel: 1, batch_norm: true, activation: relu}
      - {name: conv2, op: Conv, filters: $width, kernel: 3, stride: $stride, pad: 1,
         batch_norm: true, activation: relu}
      - {name: conv3, op: Conv, filters: $filters, kernel: 1, batch_norm: true}
      - {name: downsample, when: $project, input: input, op: Conv, filters: $filters, kernel: 1,
         stride: $stride, batch_norm: true}
      - {name: add, op: Add, input: [conv3, downsample], activation: relu}

layers:
  - {name: conv1, op: Conv, filters: 64, kernel: 7, stride: 2, pad: 3, batch_norm: true, activation: relu}
  - {name: maxpool, op: MaxPool, kernel: 3, stride: 2, pad: 1}
  - {name: layer1, block: bottleneck, repeat: 3, width: 64, filters: 256, first: {project: true}}
  - {name: layer2, block: bottleneck, repeat: 4, width: 128, filters: 512, first: {stride: 2, project: true}}
  - {name: layer3, block: bottleneck, repeat: 6, width: 256, filters: 1024, first: {stride: 2, project: true}}
  - {name: layer4, block: bottleneck, repeat: 3, width: 512, filters: 2048, first: {stride: 2, project: true}}
  - {name: avgpool, op: GlobalAveragePool}
  - {name: flatten, op: Flatten}
  - {name: fc, op: Gemm, features: 1000}
