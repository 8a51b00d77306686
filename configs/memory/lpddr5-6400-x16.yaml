# Times are those of gem5's LPDDR5_6400_1x16_BG_BL32, rounded up to clock cycles. gem5 gives no write
# latency, so cwl is that of Ramulator 2's LPDDR5_6400. Two bursts of 32 from different bank groups
# interleave, which is 4 cycles for each line. The controller is DRAMsim3's.
description: One 16-bit channel of LPDDR5-6400 with bank groups, 12.8 GB/s; unvalidated
clock_mhz: 800
geometry: {ranks: 1, bank_groups: 4, banks_per_group: 4, row_bytes: 2048, line_bytes: 64}
timing: {burst: 4, cl: 17, cwl: 11, trcd: 15, trp: 15, tras: 34, trtp: 4, twr: 28, tccd_l: 8,
         trrd_s: 4, trrd_l: 4, tfaw: 16, twtr_s: 5, twtr_l: 10, trtrs: 2, trfc: 168, trefi: 3120}
controller: {queue_lines: 32, bank_queue_lines: 8, write_buffer_lines: 32, write_batch_lines: 9}
# Currents are those of Micron's Y52P LPDDR5X at 7500 Mb/s (table 18 of its datasheet, as the PIMID
# simulator quotes it). A bit is assumed to cost the same at 6400, so what idd4r and idd4w draw above idd3n
# is scaled by 64/75. Assumed equal to idd3n: idd5 on VDD1, and idd0, idd2n and idd5 on VDDQ. idd6 is the
# Y52Q's at 25 °C, also at second hand. VDD2L and the controller's drivers are left out.
power:
  devices: 1
  volts: [1.8, 1.05, 0.5]  # VDD1, VDD2H, VDDQ
  idd0: [3.8, 53, 0.6]
  idd2n: [1.5, 32.5, 0.6]
  idd3n: [2.8, 40, 0.6]
  idd4r: [15.8, 338.7, 95.6]
  idd4w: [14.5, 232, 0.6]
  idd5: [2.8, 205, 0.6]
  idd6: [0.17, 0.42, 0.03]
