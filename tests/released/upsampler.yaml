# The network of the two schedules of version 1 beside it. They never change.
inputs: {x: [1, 8, 24, 24]}
layers:
  - {name: in, op: Identity, quantize: {scale: 0.01}}
  - {name: stem, op: Conv, filters: 16, kernel: 2, stride: 3, quantize_weights: {}, quantize: {scale: 0.02}}
  - {name: first, op: Resize, constants: [[], [1.0, 1.0, 3.0, 3.0]], attributes: {mode: linear}, quantize: {scale: 0.02}}
  - {name: up, op: Resize, constants: [[], [1.0, 1.0, 2.0, 2.0]], attributes: {mode: linear}, quantize: {scale: 0.02}}
  - {name: body, op: Conv, filters: 16, kernel: 3, pad: 1, quantize_weights: {}, quantize: {scale: 0.02}}
  - {name: add, op: Add, input: [up, body], quantize: {scale: 0.04}}
  - {name: relu, op: Relu, quantize: {scale: 0.03}}
  - {name: head, op: Conv, filters: 8, kernel: 3, quantize_weights: {}, quantize: {scale: 0.02}}
