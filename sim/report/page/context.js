// What a reader needs to repeat a result, and to know how far to trust it.

const ASSUMPTIONS = [
  "Cycles are approximate. They are for one run of the network, with inputs of a fixed size.",
  "Ports of the on-chip memory are shared as averages; conflicts between addresses in one bank are left out.",
  "Instruction fetch, contention for the accumulators, address translation and the host's time are left out.",
  "Energy is event counts times the energy.* keys, with the multipliers' clock, leakage and the DRAM. " +
    "The control logic's energy and the effect of the data's values are left out.",
  "Area is the sum of each block's price in the area.* and gates.* keys, fitted to NVIDIA's open design, NVDLA. " +
    "Both estimates are scaled to process.nm.",
];

function hardwareKeys(parent, hardware) {
  const keys = add(section(parent, "Hardware"), "div", "", "keys");
  for (const [group, values] of Object.entries(hardware)) {
    for (const [key, value] of Object.entries(values)) {
      const line = add(keys, "div");
      add(line, "span", `${group}.${key}`);
      add(line, "b", isSizeKey(`${group}.${key}`) ? exactBytes(value) : value);
    }
  }
}

function command(parent, text) {
  if (text) add(section(parent, "To repeat it"), "pre", text);
}

function assumptions(parent) {
  const list = add(section(parent, "The model's assumptions"), "ul");
  for (const assumption of ASSUMPTIONS) add(list, "li", assumption);
}
