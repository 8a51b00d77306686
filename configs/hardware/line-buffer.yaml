description: A streaming engine, whose line buffers feed a 3×3 window of 8 channels to a 72×32 array
conv:
  input: lines
  rows: 72
  line_bytes: 16KiB           # Two rows of 512 pixels, of 8 channels in fp16.
