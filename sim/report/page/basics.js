// Wording and list helpers. The scripts are joined in the order of their names, so later ones may use
// these as they load.

const grouped = (value) => Math.round(value).toLocaleString("en-US");
const rounded = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
const figure = (value) => (value >= 999.5 ? grouped(value) : rounded(value));
const compact = (value) =>
  value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 4 });
const percent = (share) => `${rounded(100 * share)}%`;
const change = (share) =>
  Math.abs(share) < 0.00005 ? "under 0.01%" : `${share > 0 ? "+" : ""}${(100 * share).toFixed(2)}%`;
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
const spaced = (name) => name.replaceAll("_", " ");
const listed = (items) => new Intl.ListFormat("en-GB").format(items);
const shape = (sizes) => sizes.join("×");

// Traffic, in decimal units.
function bytes(count) {
  const power = [3, 2, 1].find((each) => count >= 0.9995 * 1000 ** each) ?? 0;
  return `${rounded(count / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

// A size in the hardware, which is never rounded. Words such as "unlimited" pass.
function exactBytes(count) {
  if (!/^\d+$/.test(count)) return count;
  const power = [3, 2, 1].find((each) => count > 0 && count % 1024 ** each === 0) ?? 0;
  return `${grouped(count / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

const isSizeKey = (key) => /[._]bytes$/.test(key);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const distinct = (values) => [...new Set(values)];
const least = (items, read) => items.reduce((a, b) => (read(b) < read(a) ? b : a));
const greatest = (items, read) => least(items, (item) => -read(item));

const collator = new Intl.Collator("en", { numeric: true });
const ascending = (a, b) => a - b || collator.compare(a, b);
