stridesim-program 2
program workload="copy" memory_bytes=128
input  name="x" shape=[4] address=0  pitches=[2]
output name="y" shape=[4] address=64 pitches=[2]

layer name="copy" op="Identity"
  load source=0 target=0 axes=[(count=4 source_pitch=2 target_pitch=2)]
  store source=0 target=64 axes=[(count=4 source_pitch=2 target_pitch=2)] waits=(load=1)
