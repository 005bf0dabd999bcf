"use strict";
// Everything on the page was escaped when it was written, also what is packed.
// This only unpacks, hides and clones it.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const panel = byId("panel");
const body = byId("panel-body");
// The width of a letter in a strip, in pixels.
const LETTER = 7;

function filter() {
  const words = byId("target").value.toLowerCase().split(/\s+/);
  const [wantedRow, wantedState] = [byId("row").value, byId("state").value];
  const lists = (list, wanted) => !wanted || ` ${list} `.includes(` ${wanted} `);
  for (const item of all("[data-target]")) {
    const { target, row = wantedRow, state = wantedState } = item.dataset;
    const wanted =
      words.every((word) => target.toLowerCase().includes(word)) &&
      lists(row, wantedRow) &&
      lists(state, wantedState);
    item.classList.toggle("unwanted", !wanted);
  }
  const wantedIn = (root) => all("[data-target]:not(.unwanted)", root);
  for (const group of all("[data-filtered]")) group.hidden = !wantedIn(group).length;

  const cells = all(".matrix [data-target]");
  const shown = all(".matrix").flatMap(wantedIn);
  const columns = new Set(shown.map((cell) => cell.dataset.row));
  for (const cell of all("[data-column]")) cell.hidden = !columns.has(cell.dataset.column);
  byId("count").textContent = `${shown.length} of ${cells.length} cells`;
  arrange();
}

function arrange() {
  const root = document.documentElement.style;
  const bar = byId("filters");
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
    const event = byId(link.hash.split("/")[1]);
    if (event) event.classList.add("cited");
    else link.removeAttribute("href");
  }
}

// The address is #CELL or #CELL/PART, so a link can be sent to someone, and Back works.
async function follow() {
  const bundle = byId(`proofs-${parseInt(location.hash.slice(1))}`);
  if (bundle?.querySelector("[data-packed]")) await unpack(all("[data-packed]", bundle));
  const [cell, part] = location.hash.slice(1).split("/");
  const template = byId(`panel-${cell}`);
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
byId("filters").addEventListener("input", filter);
byId("wide")?.addEventListener("input", arrange);
document.addEventListener("toggle", reveal, true);
addEventListener("resize", arrange);
addEventListener("hashchange", follow);
addEventListener("pageshow", reveal);
follow();
