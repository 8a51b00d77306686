// The page's building blocks. Text enters the document only through add(), as text.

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

function heading(parent, subject, verdict) {
  document.title = `stridesim: ${subject}`;
  add(parent, "p", `stridesim · ${subject}`, "note");
  add(parent, "h1", verdict);
}

function tiles(parent, figures) {
  const row = add(parent, "div", "", "tiles");
  for (const [label, value] of Object.entries(figures)) {
    const tile = add(row, "div");
    add(tile, "span", label, "note");
    add(tile, "strong", value);
  }
}

function menu(parent, label, names, chosen = 0) {
  const select = add(add(parent, "label", `${label} `), "select");
  for (const name of names) add(select, "option", name);
  select.selectedIndex = chosen;
  return select;
}

function field(parent, label, type) {
  return Object.assign(add(add(parent, "label", `${label} `), "input"), { type });
}

// Draws a part of the page now, and afresh whenever one of the controls changes.
function redrawn(parent, controls, draw) {
  const part = add(parent, "div");
  const redraw = () => {
    part.style.minHeight = `${part.offsetHeight}px`; // Holds the scroll position meanwhile.
    for (const canvas of part.querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
    part.replaceChildren();
    draw(part);
    part.style.minHeight = "";
  };
  controls.addEventListener("input", redraw);
  redraw();
}

// A column without a format holds text.
const column = (title, read, format) => ({ title, read, format });

function tableRow(body, columns, row) {
  const line = add(body, "tr");
  for (const { read, format } of columns) {
    const value = read(row);
    const text = value === undefined ? "–" : format ? format(value) : value;
    add(line, "td", text, format ? "" : "text");
  }
}

// Sorts by a click on a title. A long table shows its first rows until all are asked for.
function table(parent, columns, unsorted, limit = 100) {
  const rows = [...unsorted];
  const node = add(add(parent, "div", "", "scroll"), "table");
  const titles = add(add(node, "thead"), "tr");
  const body = add(node, "tbody");
  const more = add(parent, "p", "", "controls");
  const fill = () => {
    body.replaceChildren();
    more.replaceChildren();
    for (const row of rows.slice(0, limit)) tableRow(body, columns, row);
    if (rows.length <= limit) return;
    add(more, "span", `The first ${limit} of ${grouped(rows.length)} rows.`);
    add(more, "button", "Show all").onclick = () => {
      limit = rows.length;
      fill();
    };
  };
  for (const { title, read, format } of columns) {
    const cell = add(titles, "th", "", format ? "" : "text");
    add(cell, "button", title).onclick = () => {
      const sign = cell.ariaSort === "descending" ? 1 : -1;
      for (const other of titles.children) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      rows.sort((a, b) => sign * ascending(read(a) ?? -Infinity, read(b) ?? -Infinity));
      fill();
    };
  }
  fill();
}
