# Only the operator limits are Huawei's. The timing is the default hardware's, not an Ascend chip's.
description: The default array in fp16, with the limits that Huawei publishes for its ONNX Conv
extends: default
conv:
  types: [fp16]
limits:
  width: 4096
  kernel: 255
  stride: 63
  dilation: 255
  pad: 255
  groups: 1
  allow_1d: false
  allow_same_3d: false
  types_2d: [fp16, fp32]
  types_3d: [fp16]
  oldest_opset: 9
  newest_opset: 18
