// The words that a newcomer lacks, and the ways in which a page explains them.

const SLICE_UNIT = "slice unit (optional hardware that drops unused pixels as they load)";

const RATES_NOTE = "A frame is one run of the network. TOPS are 10¹² operations a second. " +
  "DRAM is the off-chip memory.";

// Each continues "which…".
const VARIANTS = {
  "reference": "runs the original layers on a chip that takes any stride, but fetches the unused pixels too",
  "reference-skip": "runs the original layers on a chip with logic to fetch only the pixels used",
  "none": "leaves the layer as it is, for a chip that takes any stride",
  "slice": "copies out the pixels that are used, in a step before the layer",
  "fused": "drops the unused pixels while the layer loads its input",
  "inflate": "widens the window with zero weights until it covers the gaps",
  "subsample": "moves the window in smaller steps, and discards the extra outputs",
  "phase": "sorts the pixels into interleaved sets, and runs on each in steps of one",
  "split": "runs a large window in parts, and adds them up",
  "auto": "takes the fastest way for each layer",
};

const CAUSES = {
  compute: "multiplying", array_underuse: "multipliers left unfilled", sram_conflict: "on-chip memory busy",
  input_wait: "loading inputs", weight_wait: "loading weights", store_wait: "storing results",
  output_stage: "finishing sums", vector: "pooling and the like", slice: "dropping unused pixels",
  pad: "adding borders", decoder: "unpacking weights", copy: "copying on the chip", other_cores: "waiting for them",
};

// What the hardware keys that start with each of these words set.
const KEY_GROUPS = {
  clock: "the clock", process: "the chip's process", system: "the cores and their cache",
  conv: "the array of multipliers", output: "the stage that finishes sums", vector: "the unit for pooling and the like",
  sram: "the on-chip memory", dma: "the unit that loads and stores", weights: "how weights are stored",
  slice: "the slice unit, which drops unused pixels", pad: "the unit that adds borders",
  memory: "the off-chip memory", dim: "a size of the network's input",
};

const limitSettings = (limits) => Object.entries(limits).map(([key, most]) => `${key} = ${most}`);

// What sets the rewritten layers apart, to follow "layers", or "layer" if there is one.
function rewriteCause(limits, count) {
  const [s, their] = count === 1 ? ["s", "its"] : ["", "their"];
  const settings = limitSettings(limits);
  return (settings.length > 0 ? `exceed${s} the chip's limits (${settings.join(", ")}), or ` : "") +
    `move${s} ${their} window further than it is wide (stride > kernel), leaving pixels unused`;
}

const loweringPhrase = (name) => (VARIANTS[name] ? `${name}, which ${VARIANTS[name]}` : name);

// Each entry is a term and what is said of it.
function definitions(parent, entries) {
  const list = add(parent, "dl", "", "terms");
  for (const [term, meaning] of entries) {
    add(list, "dt", term);
    add(list, "dd", meaning);
  }
}

function variantTerms(parent, names) {
  definitions(parent, names.filter((name) => VARIANTS[name]).map((name) => [name, VARIANTS[name]]));
}
