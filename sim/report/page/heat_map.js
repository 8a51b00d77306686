// One metric over two of a sweep's dimensions, as a table, so that it prints and copies as text.

function heatMap(parent, points, rows, columns, { read, format }) {
  const key = (row, col) => JSON.stringify([row, col]);
  const fastest = new Map();
  for (const point of points) {
    const cell = key(rows.read(point), columns.read(point));
    if (!fastest.has(cell) || point.time_ms < fastest.get(cell).time_ms) fastest.set(cell, point);
  }
  const values = [...fastest.values()].map(read).filter(Number.isFinite).sort(ascending);
  const depth = (value) => (value - values[0]) / (values.at(-1) - values[0] || 1);

  const node = add(add(parent, "div", "", "scroll"), "table", "", "heat");
  const across = valuesOf(points, columns);
  const titles = add(node, "tr");
  add(titles, "th", `${columns.title} →\n${rows.title} ↓`);
  for (const col of across) add(titles, "th", formatted(columns, col));
  for (const row of valuesOf(points, rows)) {
    const line = add(node, "tr");
    add(line, "th", formatted(rows, row));
    for (const col of across) {
      const value = read(fastest.get(key(row, col)) ?? {});
      const cell = add(line, "td", value === undefined ? "–" : format(value));
      if (value === undefined) continue;
      cell.style.background = `hsl(213 65% ${95 - 63 * depth(value)}%)`;
      if (depth(value) > 0.65) cell.style.color = "white";
    }
  }
}

// Adds the map's menus, and returns a function that draws what they choose.
function heatMapDrawer(controls, allPoints, dimensions, metrics) {
  const chooser = (label, options, first) => {
    const select = menu(controls, label, options.map(({ title }) => title), first);
    return () => options[select.selectedIndex];
  };
  const rows = chooser("Rows", dimensions, 0);
  // It opens on the most cells, since axes that move together fill only a diagonal.
  const cells = ({ read }) => distinct(allPoints.map((p) => `${rows().read(p)} ${read(p)}`)).length;
  const fullest = greatest(dimensions.slice(1), cells);
  const columns = chooser("Columns", dimensions, dimensions.indexOf(fullest));
  const overhead = metrics.findIndex(({ read }) => read === overheadOf);
  const shown = chooser("Metric", metrics, Math.max(overhead, 0));
  return (part, points) => {
    const spansWorkloads = [rows(), columns()].some(({ title }) => title === "workload");
    const mapOf = (point) => (spansWorkloads ? "" : point.workload);
    for (const name of distinct(points.map(mapOf))) {
      add(part, "h3", name);
      heatMap(part, points.filter((point) => mapOf(point) === name), rows(), columns(), shown());
    }
  };
}
