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
Chart.defaults.plugins.legend.display = false;

// The width in pixels of the text on a sheet of A4 or Letter.
const PAPER_WIDTH = 700;
const LEGEND_MARKS = { circle: "●", crossRot: "✕", triangle: "△", rectRot: "◇", line: "━" };

// Chart.js lets long labels overprint on a narrow chart, and takes those of a logarithmic axis to be evenly spaced.
function dropCrowdedTicks({ ctx, scales }) {
  ctx.font = Chart.helpers.toFont(Chart.defaults.font).string;
  for (const scale of Object.values(scales).filter(({ type }) => type !== "category")) {
    const place = ({ value }) => scale.getPixelForValue(value);
    const widest = Math.max(...scale.ticks.map(({ label }) => ctx.measureText(label).width));
    const room = scale.isHorizontal() ? widest + 8 : 14;
    const kept = [];
    for (const tick of scale.ticks) {
      const last = kept.at(-1);
      if (!last || Math.abs(place(tick) - place(last)) >= room) kept.push(tick);
    }
    scale.ticks = kept;
  }
}
Chart.register({ id: "spacedTicks", afterLayout: dropCrowdedTicks });

// It is text under the canvas, so that it takes no room from the plot. A press hides a dataset.
function legend(parent, view) {
  const row = add(parent, "div", "", "legend");
  view.data.datasets.forEach(({ label, meaning, pointStyle, borderDash, borderColor, backgroundColor }, index) => {
    const button = Object.assign(add(row, "button"), { ariaPressed: true });
    const mark = add(button, "span", borderDash?.length ? "╍" : LEGEND_MARKS[pointStyle] ?? "■");
    Object.assign(mark, { ariaHidden: true }).style.color = borderColor ?? backgroundColor;
    button.append(meaning ? ` ${label} (${meaning})` : ` ${label}`);
    button.onclick = () => {
      button.ariaPressed = !view.isDatasetVisible(index);
      view.setDatasetVisibility(index, !view.isDatasetVisible(index));
      view.update();
    };
  });
}

function chart(parent, description, height, config) {
  const whole = add(parent, "figure");
  const frame = add(whole, "div", "", "chart");
  frame.style.height = `${height}px`;
  const canvas = Object.assign(add(frame, "canvas"), { role: "img", ariaLabel: description });
  const view = new Chart(canvas, config);
  legend(whole, view);
  return view;
}

// A chart is drawn afresh for paper, since one that is stretched from a phone's width outgrows the sheet.
addEventListener("beforeprint", () => {
  for (const view of Object.values(Chart.instances)) {
    view.resize(view.canvas.closest(".pair") ? PAPER_WIDTH / 2 : PAPER_WIDTH, view.height);
  }
});
addEventListener("afterprint", () => {
  for (const view of Object.values(Chart.instances)) view.resize();
});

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
function causeDatasets(items, meanings = {}) {
  const causes = distinct([...Object.keys(CAUSE_COLOURS), ...Object.keys(items[0].cycle_causes)]);
  const datasets = causes.map((cause, index) => ({
    label: spaced(cause),
    meaning: meanings[cause],
    data: items.map((item) => item.cycle_causes[cause] ?? 0),
    backgroundColor: CAUSE_COLOURS[cause] ?? colour(index),
  }));
  return datasets.filter(({ data }) => sum(data) > 0);
}

// A horizontal stacked bar for each label.
function stackedBars(parent, unit, labels, datasets) {
  chart(parent, unit, Math.max(64 + 26 * labels.length, 110), {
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
  chart(parent, description, 340, {
    type: "scatter",
    data: { datasets },
    options: { scales: { x, y }, plugins: { tooltip } },
  });
}
