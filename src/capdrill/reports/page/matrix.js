"use strict";
// Everything on the page was escaped when it was written, also what is packed.
// This only unpacks, hides and clones it.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const panel = byId("panel");
const body = byId("panel-body");
// The width of a letter in a strip, in pixels.
const LETTER = 7;

// So many lines can stand side by side, with the rows below each other.
const MOST_COLUMNS = 8;
const form = byId("filters");
const lines = new Map(all(".proofs-of").map((it) => [it.id.slice("proofs-".length), it.dataset]));

// A gateway's lines come with the direct ones that they are held against.
function chosenLines(chosen) {
  const has = (name, line) => !chosen.has(name) || chosen.getAll(name).includes(line[name]);
  const fitting = [...lines].filter(([, line]) => has("agent", line) && has("surface", line));
  const through = fitting.map(([, line]) => line).filter((line) => has("gateway", line));
  const isBehind = (line) =>
    line.gateway === "direct" &&
    through.some((other) => other.agent === line.agent && other.surface === line.surface);
  return fitting.filter(([, line]) => has("gateway", line) || isBehind(line)).map(([key]) => key);
}

function chosenRows(chosen, keys) {
  const words = (chosen.get("about") ?? "").toLowerCase().split(/\s+/);
  const values = new Map();
  for (const { dataset: cell } of all(".topic [data-value]")) {
    if (!values.has(cell.row)) values.set(cell.row, new Set());
    if (cell.value && keys.has(cell.target)) values.get(cell.row).add(cell.value);
  }
  // "cancelling" finds "cancel", and so does "canc".
  const mentions = (text, word) =>
    text.includes(word) || text.split(/\W+/).some((own) => own.length > 4 && word.startsWith(own));
  const wanted = ({ column, about }) =>
    (!chosen.has("row") || chosen.getAll("row").includes(column)) &&
    words.every((word) => mentions(about.toLowerCase(), word)) &&
    (!chosen.has("differ") || values.get(column)?.size > 1);
  const heads = all(".topic [data-about]").map((head) => head.dataset);
  return heads.filter(wanted).map((head) => head.column);
}

function choices() {
  return new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
}

function filter() {
  const chosen = choices();
  const keys = new Set(chosenLines(chosen));
  const rows = new Set(chosenRows(chosen, keys));
  const isNarrowed = ["row", "about", "differ"].some((name) => chosen.has(name));
  for (const item of all("[data-target]")) {
    const { target, row, state } = item.dataset;
    const wanted =
      target.split(" ").some((key) => keys.has(key)) &&
      (row === undefined || !isNarrowed || row.split(" ").some((name) => rows.has(name))) &&
      (state === undefined || !chosen.has("cells") || state.split(" ").includes(chosen.get("cells")));
    item.classList.toggle("unwanted", !wanted);
  }
  const wantedIn = (root) => all("[data-target]:not(.unwanted)", root);
  for (const group of all("[data-filtered]")) group.hidden = !wantedIn(group).length;

  const shown = all(".topic").flatMap(wantedIn);
  const columns = new Set(shown.map((cell) => cell.dataset.row));
  for (const cell of all(".topic [data-column]")) cell.hidden = !columns.has(cell.dataset.column);
  byId("count").textContent = `${shown.length} of ${all(".topic [data-target]").length} cells`;
  for (const count of all("[data-chosen]")) {
    count.textContent = chosen.getAll(count.dataset.chosen).length || "all";
  }
  const compares = ["agent", "surface", "gateway", "differ"].some((name) => chosen.has(name));
  compare(compares && keys.size <= MOST_COLUMNS ? [...keys] : [], [...columns]);
  arrange();
}

// The cells of the chosen lines, turned so that each line is a column. It replaces the tables.
function compare(keys, rows) {
  const section = byId("comparison");
  section.hidden = !(keys.length && rows.length);
  const [head, table] = section.querySelector("table").children;
  head.replaceChildren();
  table.replaceChildren();
  if (section.hidden) return;
  const find = (selector) => document.querySelector(`.topic ${selector}`);
  const is = (name, value) => `[data-${name}="${CSS.escape(value)}"]`;
  const copy = (original, tag, scope) => {
    const cell = Object.assign(document.createElement(tag), scope && { scope });
    cell.append(...(original?.cloneNode(true).childNodes ?? ["n/a"]));
    if (!original || original.matches(".absent")) cell.className = "absent";
    if (original?.title) cell.title = original.title;
    if (original?.dataset.state !== undefined) cell.dataset.state = original.dataset.state;
    return cell;
  };
  const corner = Object.assign(document.createElement("th"), { scope: "col", textContent: "Row" });
  const names = keys.map((key) => copy(find(`${is("line", key)} th`), "th", "col"));
  head.insertRow().append(corner, ...names);
  for (const row of rows) {
    const cells = keys.map((key) => copy(find(`${is("line", key)} ${is("column", row)}`), "td"));
    table.insertRow().append(copy(find(`th${is("column", row)}`), "th", "row"), ...cells);
  }
  for (const topic of all(".topic")) topic.hidden = true;
}

// The filters are in the query and the cell is in the fragment, so a link has both.
function remember() {
  filter();
  const address = new URL(location);
  address.search = choices();
  history.replaceState(null, "", address);
}

function recall() {
  const chosen = new URLSearchParams(location.search);
  for (const field of all("[name]", form)) {
    if (field.type === "checkbox") field.checked = chosen.getAll(field.name).includes(field.value);
    else field.value = chosen.get(field.name) ?? "";
  }
}

function arrange() {
  const root = document.documentElement.style;
  const bar = form.parentElement;
  const sticks = getComputedStyle(bar).position === "sticky";
  root.setProperty("--bar", `${sticks ? bar.offsetHeight : 0}px`);
  // A head can stick to the window only if nothing between the two scrolls.
  for (const box of all(".tall")) {
    box.classList.toggle("fits", box.firstElementChild.offsetWidth <= box.offsetWidth);
  }
  for (const chart of all("details[open] > .chart")) {
    chart.style.setProperty("--slots", chart.dataset.slots);
    chart.classList.toggle("wide", byId("wide").checked);
    const room = chart.querySelector(".axis .band").getBoundingClientRect().width;
    labelAxis(all(".axis text", chart), room);
    for (const text of all("a text", chart)) shorten(text, room);
  }
}

// A list that was merely clipped would read as a shorter list.
function shorten(text, room) {
  const whole = (text.dataset.whole ??= text.textContent);
  const width = (parseFloat(text.parentNode.getAttribute("width")) * room) / 100;
  const most = Math.floor((width - 6) / LETTER);
  text.textContent = whole.length <= most ? whole : most < 2 ? "" : `${whole.slice(0, most - 1)}…`;
}

// As many versions as fit. The ends are kept inside the axis, and the newest always shows.
function labelAxis(texts, room) {
  const labels = texts.map((text) => {
    const half = (text.textContent.length * LETTER) / 2;
    const slot = (parseFloat(text.getAttribute("x")) * room) / 100;
    const middle = Math.min(Math.max(slot, half), room - half);
    text.setAttribute("dx", middle - slot);
    return { text, left: middle - half - 8, right: middle + half + 8 };
  });
  const last = labels.at(-1);
  let taken = -Infinity;
  for (const label of labels) {
    const fits = label === last || (label.left >= taken && label.right <= last.left);
    label.text.classList.toggle("shown", fits);
    if (fits) taken = label.right;
  }
}

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).text();
}

const unpacking = new WeakMap();

function unpack(parts) {
  for (const part of parts.filter((each) => !unpacking.has(each))) {
    unpacking.set(part, unpacked(part.dataset.packed).then((html) => (part.outerHTML = html)));
  }
  return Promise.all(parts.map((part) => unpacking.get(part)));
}

async function reveal() {
  const inSight = (part) => part.closest("details") && !part.closest("details:not([open])");
  await unpack(all("[data-packed]").filter(inSight));
  filter();
}

function fill(template) {
  body.replaceChildren(template.content.cloneNode(true));
  for (const slot of all("[data-include]", body)) {
    const timeline = byId(slot.dataset.include);
    if (timeline) slot.replaceChildren(timeline.content.cloneNode(true));
  }
  for (const link of all(".proofs a", body)) {
    const event = byId(link.hash.split("!")[1]);
    if (event) event.classList.add("cited");
    else link.removeAttribute("href");
  }
}

// The fragment is LINE:ROW or LINE:ROW!PART, so a link can be sent to someone, and Back works.
async function follow() {
  const bundle = byId(`proofs-${location.hash.slice(1).split(":")[0]}`);
  if (bundle?.querySelector("[data-packed]")) await unpack(all("[data-packed]", bundle));
  const [cell, part] = location.hash.slice(1).split("!");
  const template = byId(`panel-${cell}`);
  byId("no-such-cell").hidden = Boolean(template) || !cell.includes(":");
  if (!(template instanceof HTMLTemplateElement)) return panel.close();
  fill(template);
  if (!panel.open) panel.showModal();
  const place = (part && byId(part)) || body;
  place.tabIndex = -1;
  place.focus({ preventScroll: true });
  if (place === body) body.scrollTop = 0;
  else place.scrollIntoView({ block: "center" });
}

panel.addEventListener("close", () => {
  if (!panel.open) history.replaceState(null, "", "#");
});
panel.addEventListener("click", (event) => {
  if (event.target === panel || event.target.closest("#close")) panel.close();
});
form.addEventListener("input", remember);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("keydown", (event) => {
  const open = event.key === "Escape" && event.target.closest("details[open]");
  if (!open) return;
  open.open = false;
  open.firstElementChild.focus();
});
byId("wide")?.addEventListener("input", arrange);
document.addEventListener("toggle", (event) => form.contains(event.target) || reveal(), true);
addEventListener("resize", arrange);
addEventListener("hashchange", follow);
addEventListener("pageshow", reveal);
new ResizeObserver(arrange).observe(form);
recall();
follow();
