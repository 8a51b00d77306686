# Times are those of DRAMsim3's HBM2_8Gb_x128.ini. Its tRTP_L is taken for trtp, and trtrs is unused
# with one rank.
description: One 128-bit channel of HBM2 at 2 Gb/s a pin, 32 GB/s; a stack has 8; unvalidated
clock_mhz: 1000
geometry: {ranks: 1, bank_groups: 4, banks_per_group: 4, row_bytes: 2048, line_bytes: 64}
timing: {burst: 2, cl: 14, cwl: 4, trcd: 14, trp: 14, tras: 34, trtp: 6, twr: 16, tccd_l: 2,
         trrd_s: 4, trrd_l: 6, tfaw: 30, twtr_s: 6, twtr_l: 8, trtrs: 1, trfc: 260, trefi: 3900}
controller: {queue_lines: 32, bank_queue_lines: 8, write_buffer_lines: 32, write_batch_lines: 9}
# Currents are from the same file, for one channel. I/O is the interposer's when half of the bits toggle
# (O'Connor et al., MICRO 2017, table 3, as the PIMID simulator quotes it).
power: {devices: 1, volts: 1.2, idd0: 65, idd2n: 40, idd3n: 55, idd4r: 390, idd4w: 500, idd5: 250, idd6: 31,
        read_io_pj_per_bit: 0.8, write_io_pj_per_bit: 0.8}
