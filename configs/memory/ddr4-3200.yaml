# Times are those of DRAMsim3's DDR4_8Gb_x8_3200.ini.
description: One 64-bit channel of DDR4-3200 in two ranks, 25.6 GB/s; validated against DRAMsim3
clock_mhz: 1600
geometry: {ranks: 2, bank_groups: 4, banks_per_group: 4, row_bytes: 8192, line_bytes: 64}
timing: {burst: 4, cl: 22, cwl: 16, trcd: 22, trp: 22, tras: 52, trtp: 12, twr: 24, tccd_l: 8,
         trrd_s: 4, trrd_l: 8, tfaw: 34, twtr_s: 4, twtr_l: 12, trtrs: 1, trfc: 560, trefi: 12480}
controller: {queue_lines: 32, bank_queue_lines: 8, write_buffer_lines: 32, write_batch_lines: 9}
# Currents are from the same file, which has no full set for VPP, so that supply is left out.
# I/O is the termination of two ranks in Micron's DDR4 power calculator, as the tests of energydram give
# it: 18.2 mW on 10 pins a byte for a read, and 20.5 mW on 11 for a write. It flows while a pin is low,
# which is assumed to be half of the time.
power: {devices: 8, volts: 1.2, idd0: 57, idd2n: 37, idd3n: 52, idd4r: 168, idd4w: 150, idd5: 250, idd6: 30,
        read_io_pj_per_bit: 3.6, write_io_pj_per_bit: 4.4}
