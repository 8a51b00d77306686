// The page's building blocks. Text enters the document only as text, never as markup.

function add(parent, tag, text = "", className = "") {
  const node = Object.assign(document.createElement(tag), { textContent: text, className });
  return parent.appendChild(node);
}

function section(parent, title, note) {
  const node = add(parent, "section");
  add(node, "h2", title);
  if (note) add(node, "p", note, "note");
  return node;
}

function heading(parent, subject, question, answer) {
  document.title = `stridesim: ${subject}`;
  add(parent, "p", `stridesim · ${subject}`, "note");
  add(parent, "p", question, "question");
  return add(parent, "h1", answer);
}

function warnings(parent, texts = []) {
  for (const text of distinct(texts)) add(parent, "p", `Warning: ${text}`, "warning");
}

function tiles(parent, figures) {
  const row = add(parent, "div", "", "tiles");
  for (const [label, value] of Object.entries(figures)) {
    const tile = add(row, "div");
    add(tile, "span", label, "note");
    add(tile, "strong", value);
  }
}

// A control's label is also its name in the address.
function menu(parent, label, names, chosen = 0) {
  const select = add(add(parent, "label", `${label} `), "select");
  for (const name of names) add(select, "option", name);
  const saved = names.map(String).indexOf(viewSetting(label));
  select.selectedIndex = saved < 0 ? chosen : saved;
  select.addEventListener("input", () =>
    saveViewSetting(label, select.selectedIndex === chosen ? undefined : names[select.selectedIndex]));
  return select;
}

function field(parent, label, type) {
  const input = add(add(parent, "label", `${label} `), "input");
  Object.assign(input, { type, value: viewSetting(label) ?? "" });
  input.addEventListener("input", () => saveViewSetting(label, input.value || undefined));
  return input;
}

function clear(part) {
  for (const canvas of part.querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
  part.replaceChildren();
}

// Draws a part of the page now, and afresh whenever one of the controls changes.
function redrawn(parent, controls, draw) {
  const part = add(parent, "div");
  const redraw = () => {
    part.style.minHeight = `${part.offsetHeight}px`; // Holds the scroll position meanwhile.
    clear(part);
    draw(part);
    part.style.minHeight = "";
  };
  controls.addEventListener("input", redraw);
  redraw();
}

// A column without a format holds text.
const column = (title, read, format) => ({ title, read, format });
const formatted = ({ format }, value) => (format ? format(value) : value);

// What a datasheet would say of a run, or of a point of a sweep.
const RATES = [
  column("Frames a second", (run) => run.fps, figure),
  column("Watts", (run) => run.estimated_watts, figure),
  column("TOPS", (run) => run.tops, figure),
  column("TOPS/W", (run) => run.estimated_tops_per_watt, figure),
  column("DRAM GB/s", (run) => run.dram_gb_per_s, figure),
];
