description: Every form of integer kernel. The weights are inputs, since generated ones are floats
inputs:
  image: {shape: [1, 19, 9, 9], type: uint8}
  symmetric: {shape: [40, 19, 3, 3], type: int8}
  offset: {shape: [21, 19, 2, 2], type: uint8}
  depthwise: {shape: [19, 1, 3, 3], type: int8}
  row: {shape: [1, 50], type: int8}
  rows: {shape: [13, 50], type: int8}
  matrix: {shape: [50, 136], type: int8}

layers:
  - {name: symmetric_sums, op: ConvInteger, input: [image, symmetric], constants: [131]}
  - {name: offset_sums, op: ConvInteger, input: [image, offset], constants: [7, 200]}
  - {name: depthwise_sums, op: ConvInteger, input: [image, depthwise], attributes: {group: 19}}
  - {name: fc_sums, op: MatMulInteger, input: [row, matrix], constants: [-3, 5]}
  # A product that the output stage requantises. These three fold into its scale, 1 / 1539.
  - {op: Size, input: image}
  - {op: Cast, attributes: {to: 1}}
  - {name: scale, op: Reciprocal}
  - {name: a, op: DequantizeLinear, input: [rows, scale]}
  - {name: b, op: DequantizeLinear, input: [matrix, scale]}
  - {name: product, op: MatMul, input: [a, b], activation: relu}
  - {name: requantised, op: QuantizeLinear, input: [product, scale]}

outputs: [symmetric_sums, offset_sums, depthwise_sums, fc_sums, requantised]
