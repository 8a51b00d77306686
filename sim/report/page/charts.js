// What the charts share.

const PALETTE = [
  "#2667b5", "#e08a1e", "#2a9d8f", "#8e5fb5", "#c8453b", "#7a8794", "#8c6d3f", "#9cc2ec",
  "#d48fb3", "#3d4450", "#a8b545", "#f3c980", "#9ad6c9", "#5b3a29",
];
const CAUSE_COLOURS = {
  compute: "#2667b5", array_underuse: "#9cc2ec", sram_conflict: "#8c6d3f",
  input_wait: "#e08a1e", weight_wait: "#f3c980", store_wait: "#7a8794",
  output_stage: "#9ad6c9", vector: "#2a9d8f", slice: "#c8453b", pad: "#8e5fb5",
  decoder: "#3d4450", copy: "#d48fb3", other_cores: "#a8b545",
};
const colour = (index) => PALETTE[index % PALETTE.length];

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: "#46525f" });
Chart.defaults.devicePixelRatio = Math.max(2, devicePixelRatio); // Sharp on paper too.
Chart.defaults.borderColor = "#e8ecf1";
Chart.defaults.font.family = "system-ui, sans-serif";
Chart.defaults.plugins.legend.position = "bottom";
Chart.defaults.plugins.legend.labels.boxWidth = 12;

function chart(parent, description, height, config) {
  const frame = add(parent, "div", "", "chart");
  frame.style.height = `${height}px`;
  const canvas = Object.assign(add(frame, "canvas"), { role: "img", ariaLabel: description });
  return new Chart(canvas, config);
}

function axis(text, options = {}) {
  const ticks = { callback: compact, maxRotation: 0 };
  return { type: "linear", title: { display: true, text }, ticks, ...options };
}

// Labelled and ruled at 1, 2 and 5 times a power of ten.
function logAxis(text, options = {}) {
  const afterBuildTicks = (scale) => {
    scale.ticks = scale.ticks.filter(({ value }) => /^[125]e/.test(value.toExponential()));
  };
  return axis(text, { type: "logarithmic", afterBuildTicks, ...options });
}

// A dataset for each cause that occurs in any of the runs or layers.
function causeDatasets(items) {
  const causes = distinct([...Object.keys(CAUSE_COLOURS), ...Object.keys(items[0].cycle_causes)]);
  const datasets = causes.map((cause, index) => ({
    label: spaced(cause),
    data: items.map((item) => item.cycle_causes[cause] ?? 0),
    backgroundColor: CAUSE_COLOURS[cause] ?? colour(index),
  }));
  return datasets.filter(({ data }) => sum(data) > 0);
}

// A horizontal stacked bar for each label.
function stackedBars(parent, unit, labels, datasets) {
  chart(parent, unit, 110 + 26 * labels.length, {
    type: "bar",
    data: { labels, datasets },
    options: {
      indexAxis: "y",
      scales: {
        x: axis(unit, { stacked: true }),
        y: { stacked: true, grid: { display: false }, ticks: { autoSkip: false } },
      },
    },
  });
}

// Each point is {x, y, label}; the label is its tooltip.
function scatter(parent, description, datasets, x, y) {
  const tooltip = { filter: (_, index) => index < 5, callbacks: { label: ({ raw }) => raw.label } };
  const legend = { labels: { usePointStyle: datasets.some(({ pointStyle }) => pointStyle) } };
  chart(parent, description, 380, {
    type: "scatter",
    data: { datasets },
    options: { scales: { x, y }, plugins: { tooltip, legend } },
  });
}
