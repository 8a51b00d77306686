// Appended to a report.html by scripts/check-pages. It uses the page as a reader would, and logs
// "page check passed" only if everything holds.

function expect(holds, what) {
  if (!holds) throw new Error(`expected ${what}`);
}

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const sectionTitled = (title) => all("h2").find((node) => node.textContent === title).parentNode;

function enter(control, property, value) {
  control[property] = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

// Axes and labels are grey, and the legend is outside the plot, so colour there is data.
function showsData(canvas) {
  const { chartArea, currentDevicePixelRatio } = Chart.getChart(canvas);
  const box = ["left", "top", "width", "height"].map((k) => chartArea[k] * currentDevicePixelRatio);
  const context = new OffscreenCanvas(box[2], box[3]).getContext("2d", { willReadFrequently: true });
  context.drawImage(canvas, -box[0], -box[1]);
  const { data } = context.getImageData(0, 0, box[2], box[3]);
  for (let i = 0; i < data.length; i += 4) {
    if (data[i + 3] > 128 && Math.abs(data[i] - data[i + 2]) > 60) return true;
  }
  return false;
}

function checkCharts(fewest) {
  expect(all("canvas").length >= fewest, `${fewest} charts`);
  for (const canvas of all("canvas")) expect(showsData(canvas), `data in ${canvas.ariaLabel}`);
}

function checkRun(run) {
  checkCharts(5);
  const layers = sectionTitled("Layers");
  const cells = (number) => all(`td:nth-child(${number})`, layers).map((td) => td.textContent);
  expect(cells(2).join() === run.layers.map(({ name }) => name).join(), "every layer, as text");
  all("th button", layers).find((button) => button.textContent === "Cycles").click();
  const slowest = Math.max(...run.layers.map(({ cycles }) => cycles));
  expect(cells(5)[0] === slowest.toLocaleString("en-US"), "the slowest layer first");
  enter(layers.querySelector("input"), "value", "DOWNSAMPLE");
  expect(cells(2).length === 3, "the filter to leave ResNet-18's three downsampling layers");
  const timeline = sectionTitled("Timeline");
  all("button", timeline).find((button) => button.textContent === "Zoom in").click();
  const { min, max } = Chart.getChart(timeline.querySelector("canvas")).scales.x;
  expect(Math.abs(max - min - run.cycles / 2) < 1, "the zoom to halve the timeline");
}

function checkComparison({ variants, summary }) {
  expect(all("h1")[0].textContent === summary.text.headline, "the terminal's verdict");
  expect(all(".cost").length === 2, "the cost against each reference");
  const side = sectionTitled("Variants");
  const place = all("th", side).findIndex((th) => th.textContent === "Cycles vs reference-skip");
  for (const { cells } of all("tbody tr", side)) {
    const cycles = summary.standings[cells[0].textContent]["reference-skip"].cycles;
    expect(cells[place].textContent.endsWith("%") === cycles.significant, "no percentage of noise");
  }
  const index = Object.keys(variants).indexOf("inflate");
  enter(sectionTitled("One variant in detail").querySelector("select"), "selectedIndex", index);
  checkRun(variants.inflate);
}

// The sweep is conv.rows × sram.bytes × lowerings × workloads, with two values of each.
function checkSweep() {
  const rows = () => all("tbody tr", sectionTitled("Points")).length;
  checkCharts(1);
  expect(all(".verdict")[0].textContent.startsWith("strided is fastest"), "a second verdict");
  const titles = all("th").map((th) => th.textContent);
  expect(titles.includes("Overhead vs native skip strides, %"), "the overhead's baseline");
  expect(rows() === 16 && all(".heat td").length === 8, "16 points in a 2×2 map for each workload");
  enter(document.querySelector("select"), "selectedIndex", 1);
  expect(rows() === 8 && all(".heat td").length === 4, "the filter to leave 8 points in 4 cells");
  checkCharts(1);
}

window.addEventListener("load", () => {
  const result = JSON.parse(document.getElementById("result").textContent);
  expect(document.querySelector("h1").textContent.includes("resnet18"), "a verdict");
  (result.points ? checkSweep : result.variants ? checkComparison : checkRun)(result);
  expect(!/NaN|undefined/.test(document.querySelector("main").textContent), "no missing figure");
  console.log("page check passed");
});
