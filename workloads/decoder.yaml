description: A Llama-style decoder (Touvron et al., 2023) of 2 blocks, 256 wide, with seeded 4-bit weights and a key-value cache
# A prompt, unless told. For one step on a long cache: --dim tokens=1 --dim past=1024
dims: {tokens: 16, past: 0}
inputs:
  embeddings: [1, tokens, 256]
  key0: [1, 2, past, 32]
  value0: [1, 2, past, 32]
  key1: [1, 2, past, 32]
  value1: [1, 2, past, 32]

blocks:
  # 8 heads of 32 features share 2 heads of keys and values.
  decoder:
    parameters: {key: null, value: null}
    layers:
      - {name: norm1, op: RMSNormalization, constants: [1]}
      - {name: queries, op: com.microsoft.MatMulNBits, features: 256}
      - {name: keys, input: norm1, op: com.microsoft.MatMulNBits, features: 64}
      - {name: values, input: norm1, op: com.microsoft.MatMulNBits, features: 64}
      - name: attend
        op: com.microsoft.GroupQueryAttention
        input: [queries, keys, values, $key, $value]
        attributes: {num_heads: 8, kv_num_heads: 2, do_rotary: 1}
      - {name: mix, op: com.microsoft.MatMulNBits, features: 256}
      - {name: add1, op: Add, input: [mix, input]}
      - {name: norm2, op: RMSNormalization, constants: [1]}
      - {name: gate, op: com.microsoft.MatMulNBits, features: 768, activation: silu}
      - {name: up, input: norm2, op: com.microsoft.MatMulNBits, features: 768}
      - {name: gated, op: Mul, input: [gate, up]}
      - {name: down, op: com.microsoft.MatMulNBits, features: 256}
      - {name: add2, op: Add, input: [down, add1]}

layers:
  - {name: block0, block: decoder, key: key0, value: value0}
  - {name: block1, block: decoder, key: key1, value: value1}
  - {name: last, op: Gather, attributes: {axis: 1}, constants: [[-1]]}
  - {name: norm, op: RMSNormalization, constants: [1]}
  - {name: logits, op: com.microsoft.MatMulNBits, features: 2048}
