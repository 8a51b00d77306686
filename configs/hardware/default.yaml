# Every key keeps its default; docs/hardware.md lists them.
description: A 32×32 array at 1 GHz with 1 MiB of SRAM, and no support for stride > kernel
