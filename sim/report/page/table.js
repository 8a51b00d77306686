// Tables that sort, and that keep their order and length in the address.

// With more columns than this, a table prints on a page that is turned on its side.
const MOST_UPRIGHT_COLUMNS = 10;
// On paper, words are broken only in a table with more columns than this, or in a longer text.
const MOST_ROOMY_COLUMNS = 20;
const LONGEST_WHOLE_TEXT = 24;
// A table with no more rows than this is kept on one sheet.
const MOST_UNBROKEN_ROWS = 25;

function tableRow(body, columns, row) {
  const line = add(body, "tr");
  for (const { read, format } of columns) {
    const value = read(row);
    const text = value === undefined ? "–" : format ? format(value) : value;
    add(line, "td", text, format ? "" : "text").classList.toggle("long", text.length > LONGEST_WHOLE_TEXT);
  }
}

// Its section's title, with a number after the section's first table.
function tableName(node) {
  const home = node.closest("section");
  const place = [...home.querySelectorAll("table")].indexOf(node);
  return home.querySelector("h2").textContent + (place > 0 ? ` ${place + 1}` : "");
}

// An order is a column's title after "+" for ascending or "-" for descending.
function inOrder(rows, columns, order) {
  const by = columns.find(({ title }) => title === order?.slice(1));
  if (!by) return rows;
  const sign = order.startsWith("-") ? -1 : 1;
  return [...rows].sort((a, b) => sign * ascending(by.read(a) ?? -Infinity, by.read(b) ?? -Infinity));
}

// Sorts by a press on a title. On the screen, a long table shows its first rows until all are asked
// for. On paper it always has them all.
function table(parent, columns, rows, limit = 100) {
  const frame = Object.assign(add(parent, "div", "", "scroll"), { tabIndex: 0 });
  frame.classList.toggle("unbroken", rows.length <= MOST_UNBROKEN_ROWS);
  const node = add(frame, "table");
  if (columns.length > MOST_UPRIGHT_COLUMNS) node.closest("section").classList.add("wide");
  node.classList.toggle("crowded", columns.length > MOST_ROOMY_COLUMNS);
  const name = tableName(node);
  const titles = add(add(node, "thead"), "tr");
  const body = add(node, "tbody");
  const more = add(parent, "p", "", "controls");
  let order = viewSetting(`Sort ${name}`);
  let showsAll = viewSetting(`All of ${name}`) !== null;

  node.fill = (isPrinting = false) => {
    columns.forEach(({ title }, index) => {
      titles.children[index].ariaSort = { [`+${title}`]: "ascending", [`-${title}`]: "descending" }[order] ?? null;
    });
    const shown = inOrder(rows, columns, order).slice(0, showsAll || isPrinting ? Infinity : limit);
    body.replaceChildren();
    more.replaceChildren();
    for (const row of shown) tableRow(body, columns, row);
    if (shown.length === rows.length) return;
    add(more, "span", `The first ${limit} of ${grouped(rows.length)} rows.`);
    add(more, "button", "Show all").onclick = () => {
      showsAll = true;
      saveViewSetting(`All of ${name}`, "yes");
      node.fill();
      frame.focus({ preventScroll: true }); // The button is gone.
    };
  };
  for (const { title, format } of columns) {
    const button = add(add(titles, "th", "", format ? "" : "text"), "button");
    // A line may end after the dots and underscores of a hardware key.
    for (const piece of title.split(/(?<=[._])/)) button.append(piece, document.createElement("wbr"));
    button.onclick = () => {
      order = (order === `-${title}` ? "+" : "-") + title;
      saveViewSetting(`Sort ${name}`, order);
      node.fill();
    };
  }
  node.fill();
}

for (const event of ["beforeprint", "afterprint"]) {
  addEventListener(event, () => {
    for (const node of document.querySelectorAll("table")) node.fill?.(event === "beforeprint");
  });
}
