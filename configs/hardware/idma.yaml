description: The default array behind PULP's iDMA, a plain four-level DMA, on a simple 64-bit memory
slice:
  enabled: false              # It follows windows with its own levels.
dma:
  descriptor_rank: 4
  descriptor_cycles: 1        # Fitted. There is no front end to program.
  runs_per_cycle: 1
  merges_runs: false
  burst_bytes: 2048           # 256 beats, and at most 4 KiB.
  splits_at_sram_pages: true
  requests_in_flight: 16
  fifo_bytes: unlimited       # The memory waits while its three-beat buffer is full.
  words_per_cycle: 1
  write_latency_cycles: 1     # Fitted.
sram:
  word_bytes: 8
memory:
  device: none
  latency_cycles: 20
  bytes_per_cycle: 8
  line_bytes: 8
