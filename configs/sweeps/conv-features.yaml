description: Which conv features can this set of networks do without?
workloads: [resnet18, mobilenet_v2, strided]
reference: skip
axes:
  conv.input + conv.rows: [[taps, 32], [lines, 72]]
  conv.max_stride: [unlimited, 1]
  conv.max_kernel: [unlimited, 3, 1]
  conv.max_dilation: [unlimited, 1]
