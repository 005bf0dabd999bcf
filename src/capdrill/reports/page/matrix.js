"use strict";
// Everything on the page was escaped when it was written. This only hides and clones nodes.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const panel = byId("panel");
const body = byId("panel-body");

function filter() {
  const words = byId("target").value.toLowerCase().split(/\s+/);
  const lists = (list, wanted) => !wanted || list.split(" ").includes(wanted);
  for (const item of all("[data-target]")) {
    const { target, row, state } = item.dataset;
    const wanted =
      words.every((word) => target.toLowerCase().includes(word)) &&
      lists(row, byId("row").value) &&
      lists(state, byId("state").value);
    item.classList.toggle("unwanted", !wanted);
  }
  const wantedIn = (root) => all("[data-target]:not(.unwanted)", root);
  for (const group of all("[data-filtered]")) group.hidden = !wantedIn(group).length;

  const cells = all(".matrix [data-target]");
  const shown = all(".matrix").flatMap(wantedIn);
  const columns = new Set(shown.map((cell) => cell.dataset.row));
  for (const cell of all("[data-column]")) cell.hidden = !columns.has(cell.dataset.column);
  byId("count").textContent = `${shown.length} of ${cells.length} cells`;
}

function copyOf(source) {
  return (source.content ?? source.firstElementChild).cloneNode(true);
}

function fill(template) {
  body.replaceChildren(copyOf(template));
  for (const slot of all("[data-include]", body)) slot.append(copyOf(byId(slot.dataset.include)));
  for (const link of all(".proofs a", body)) {
    byId(link.hash.split("/")[1]).classList.add("cited");
  }
}

// The address is #CELL or #CELL/PART, so a link can be sent to someone, and Back works.
function follow() {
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
addEventListener("hashchange", follow);
addEventListener("pageshow", filter);
follow();
