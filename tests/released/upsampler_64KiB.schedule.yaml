# A stridesim schedule. Edit it, and pin it with --schedule FILE.
# Delete a layer to leave it to the compiler, or its steps to pin only its lowering.
#
# lowering      How a Conv with stride > kernel runs.
# stripes       Starts a group, whose layers take turns, each with this many stripes of its rows.
# joins         Puts a layer in the group before it. Keep or delete a group as a whole.
# kind          What a step does: conv, map, pool, pad, slice, copy, lookup or sort.
# result        Where that tensor lies: memory, sram, residual (in SRAM, over the residual), or
#               stripes (in a rolling buffer of its group).
# tile          One conv instruction: output pixels, groups, filters of a group, input channels
#               and kernel taps. Groups and taps are 1 unless given.
# outer         What the outer loop goes over: pixels or filters.
# slots         How many tiles are on chip at once, 0 unless given: weights, input, residual,
#               output, lists (bias, scales and zero points) and sums (in the accumulators).
# fetch         What loads fetch where stride > kernel: taps (the default), rows or all.
# band          Under conv.wait_for_input, the outputs whose whole input is on chip at once.
# buffer_bytes  The SRAM for the tiles of a step that is not a conv.
#
# pixels, taps and band are [batch, depth, height, width], and leading 1s may be left out.
version: 1
layers:
  - name: in.q
    stripes: 6
    steps:
      - {kind: map, buffer_bytes: 256KiB, result: stripes}

  - name: stem
    lowering: fused
    joins: true
    steps:
      - kind: conv
        tile: {pixels: [2, 8], filters: 16, channels: 8, taps: [2, 2]}
        outer: pixels
        slots: {weights: 1, input: 1, lists: 1, sums: 4}
        result: stripes

  - name: first
    joins: true
    steps:
      - {kind: copy, buffer_bytes: 256KiB, result: stripes}
      - {kind: map, buffer_bytes: 256KiB, result: stripes}
      - {kind: copy, buffer_bytes: 256KiB, result: stripes}
      - {kind: map, buffer_bytes: 256KiB, result: stripes}
      - {kind: copy, buffer_bytes: 256KiB, result: stripes}
      - {kind: map, buffer_bytes: 256KiB, result: stripes}
      - {kind: copy, buffer_bytes: 256KiB, result: stripes}
      - {kind: map, buffer_bytes: 256KiB, result: memory}

  - name: up
    stripes: 48
    steps:
      - {kind: copy, buffer_bytes: 256KiB, result: stripes}
      - {kind: map, buffer_bytes: 256KiB, result: stripes}
      - {kind: copy, buffer_bytes: 256KiB, result: stripes}
      - {kind: map, buffer_bytes: 256KiB, result: stripes}
      - {kind: copy, buffer_bytes: 256KiB, result: stripes}
      - {kind: map, buffer_bytes: 256KiB, result: stripes}
      - {kind: copy, buffer_bytes: 256KiB, result: stripes}
      - {kind: map, buffer_bytes: 256KiB, result: memory}

  - name: body
    steps:
      - kind: conv
        tile: {pixels: [5, 48], filters: 16, channels: 16, taps: [3, 3]}
        outer: pixels
        slots: {weights: 1, input: 2, lists: 1, sums: 4}
        result: sram

  - name: add
    stripes: 24
    steps:
      - {kind: map, buffer_bytes: 256KiB, result: stripes}

  - name: relu
    joins: true
    steps:
      - {kind: map, buffer_bytes: 256KiB, result: stripes}

  - name: head
    joins: true
    steps:
      - kind: conv
        tile: {pixels: [2, 46], filters: 8, channels: 16, taps: [3, 3]}
        outer: pixels
        slots: {weights: 1, lists: 1, sums: 4}
        result: stripes

  - name: head.dq
    joins: true
    steps:
      - {kind: map, buffer_bytes: 256KiB, result: memory}
