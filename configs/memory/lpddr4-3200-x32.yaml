# cwl, trcd, trp, trtp, trrd, tfaw, twtr, trfc and trefi are those of DRAMSys's
# JEDEC_8Gb_LPDDR4-3200_16bit. cl, tras (42 ns) and twr (18 ns) are typical. The controller is DRAMsim3's.
description: One 32-bit channel of LPDDR4-3200 with typical timings, 12.8 GB/s; unvalidated
clock_mhz: 1600
geometry: {ranks: 1, bank_groups: 1, banks_per_group: 8, row_bytes: 4096, line_bytes: 64}
timing: {burst: 8, cl: 28, cwl: 14, trcd: 29, trp: 29, tras: 68, trtp: 12, twr: 29, tccd_l: 8,
         trrd_s: 16, trrd_l: 16, tfaw: 64, twtr_s: 16, twtr_l: 16, trtrs: 2, trfc: 448, trefi: 6246}
controller: {queue_lines: 32, bank_queue_lines: 8, write_buffer_lines: 32, write_batch_lines: 9}
# Currents are from the same DRAMSys file, for 16 bits. VDDQ feeds the DRAM's drivers; the controller's
# are left out.
power:
  devices: 2
  volts: [1.8, 1.1, 1.1]  # VDD1, VDD2, VDDQ
  idd0: [3.5, 45, 0.75]
  idd2n: [2, 27, 0.75]
  idd3n: [2.25, 30, 0.75]
  idd4r: [2.25, 275, 150]
  idd4w: [2.25, 210, 55]
  idd5: [10, 90, 0.75]
  idd6: [0.3, 0.5, 0.1]
