# Real LPDDR4 has no bank groups and narrower channels. This is DRAMsim3's description of it,
# LPDDR4_8Gb_x16_2400.ini.
description: Four LPDDR4-2400 devices ganged into 64 bits, 19.2 GB/s; validated against DRAMsim3
clock_mhz: 1200
geometry: {ranks: 2, bank_groups: 2, banks_per_group: 4, row_bytes: 8192, line_bytes: 128}
timing: {burst: 8, cl: 17, cwl: 14, trcd: 15, trp: 15, tras: 32, trtp: 12, twr: 30, tccd_l: 6,
         trrd_s: 8, trrd_l: 8, tfaw: 32, twtr_s: 8, twtr_l: 16, trtrs: 1, trfc: 392, trefi: 8660}
controller: {queue_lines: 32, bank_queue_lines: 8, write_buffer_lines: 32, write_batch_lines: 9}
# DRAMsim3's currents are like a DDR4's, so these are from DRAMSys's JEDEC_8Gb_LPDDR4-3200_16bit. A bit is
# assumed to cost the same at 2400, so what idd4r and idd4w draw above idd3n is scaled by 3/4. VDDQ feeds
# the DRAM's drivers; the controller's are left out.
power:
  devices: 4
  volts: [1.8, 1.1, 1.1]  # VDD1, VDD2, VDDQ
  idd0: [3.5, 45, 0.75]
  idd2n: [2, 27, 0.75]
  idd3n: [2.25, 30, 0.75]
  idd4r: [2.25, 213.8, 112.7]
  idd4w: [2.25, 165, 41.4]
  idd5: [10, 90, 0.75]
  idd6: [0.3, 0.5, 0.1]
