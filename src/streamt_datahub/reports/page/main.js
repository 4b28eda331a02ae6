// Keeps the selection in the address, shows it, and connects the controls.

import { addressOf, selectionInAddress } from "./address.js";
import { cameraFor } from "./camera.js";
import { byId, counted, element } from "./dom.js";
import { draw } from "./drawing.js";
import { boundsOf } from "./layout.js";
import { after, before, connect } from "./lineage.js";
import { panelContent } from "./panel.js";
import { sceneOf } from "./scene.js";
import { startSearch } from "./search.js";

const graph = connect(JSON.parse(byId("data").textContent));
const [stage, world, panel] = [byId("stage"), byId("world"), byId("panel")];
const camera = cameraFor(stage, world);
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// The cards that the user has opened or closed. Of the others, only the selected one is open.
const toggled = new Map();
// How each address was left, so that Back and Forward return to it.
const visits = new Map();
let scene;
let drawn;

const isOpen = (card) => toggled.get(card) ?? card === scene.selection.card;

/** `anchor` is a card that was clicked, and so must not move under the pointer. */
function go(address, anchor) {
  if (address !== (location.hash || "#")) history.pushState(null, "", address);
  show(anchor);
}

const select = (target, anchor) => go(addressOf(target), anchor);

const actions = {
  select: (target) => select(target, target.card),
  toggle(card) {
    toggled.set(card, !isOpen(card));
    redraw(card);
    camera.reveal(drawn.slots.get(card));
  },
  /** Left and right follow an edge to the nearest card. Up and down stay in the layer. */
  move(event, card) {
    if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key];
    const here = drawn.slots.get(card);
    const linked = (dx < 0 ? before : after)(card).map((each) => drawn.slots.get(each));
    const inLayer = drawn.layers[here.layer].filter((slot) => (slot.y - here.y) * dy > 0);
    const distance = (slot) => Math.hypot(slot.x - here.x, slot.y - here.y);
    const candidates = (dx ? linked : inLayer).filter((slot) => slot?.card);
    candidates.sort((one, other) => distance(one) - distance(other));
    candidates[0]?.element.firstChild.focus();
  },
};

function focusOn(key) {
  const found = world.querySelector(`[data-focus="${CSS.escape(key)}"]`);
  found?.focus({ preventScroll: true });
  return found;
}

/** The box of a card or, if it shows that column, of the column's row. */
function boxOf(card, column) {
  const slot = drawn?.slots.get(card);
  const row = slot?.rows.get(column);
  return row ? { ...slot, y: slot.y + slot.ports.get(column) - 12, height: 24 } : slot;
}

function redraw(anchor, column) {
  const old = boxOf(anchor, column);
  const focused = document.activeElement?.dataset.focus;
  drawn = draw(world, scene, isOpen, actions);
  if (old && drawn.slots.has(anchor)) camera.follow(old, boxOf(anchor, column));
  if (focused && !focusOn(focused)) focusOn(`card ${focused.split(" ")[1]}`);
}

function show(anchor) {
  const isFirst = !scene;
  if (scene) visits.set(addressOf(scene.selection), currentVisit());
  scene = sceneOf(graph, selectionInAddress(graph));
  const { card, column, classified } = scene.selection;
  toggled.delete(card);
  byId("classified").setAttribute("aria-checked", classified);
  panel.replaceChildren(element("div", {}, panelContent(graph, scene)));
  panel.scrollTop = 0;
  byId("note").textContent = noteText();
  byId("legend").replaceChildren(...legendItems());
  if (!scene.cards.length) return;
  redraw(anchor, column);
  frame(anchor, !isFirst);
}

/** Moves the view to the selection. A column's path and a finding are shown whole. */
function frame(anchor, isSmooth) {
  const { card, column, finding } = scene.selection;
  const subjects = scene.subjects.map((each) => drawn.slots.get(each)).filter(Boolean);
  const core = boxOf(card, column) ?? subjects[0] ?? drawn.layers[0].find((slot) => slot.card);
  const wanted = subjects.length ? boundsOf(subjects) : drawn.bounds;
  const isWhole = column !== undefined || finding;
  if (anchor && (!isWhole || camera.shows(wanted))) camera.reveal(core);
  else if (camera.canRead(drawn.bounds)) camera.fit(drawn.bounds, core, isSmooth);
  else camera.fit(wanted, isWhole ? undefined : core, isSmooth);
}

const panelLinks = () => [...panel.querySelectorAll("a")];
const stageSize = () => `${stage.clientWidth} ${stage.clientHeight}`;

function currentVisit() {
  return {
    openLists: [...panel.querySelectorAll("section.whole")].map((each) => each.ariaLabel),
    focusedLink: panelLinks().indexOf(document.activeElement),
    scrollTop: panel.scrollTop,
    view: camera.view(),
    size: stageSize(),
  };
}

function showAgain() {
  show();
  const visit = visits.get(addressOf(scene.selection));
  if (!visit) return;
  for (const list of panel.querySelectorAll("section")) {
    if (visit.openLists.includes(list.ariaLabel)) list.querySelector(".all")?.click();
  }
  panelLinks()[visit.focusedLink]?.focus();
  panel.scrollTop = visit.scrollTop;
  if (visit.size === stageSize()) camera.restore(visit.view);
}

function noteText() {
  const { lost } = scene.selection;
  if (lost) return lost;
  if (!graph.cards.length) return graph.verdict ?? "There is no source, model or exposure to draw.";
  if (scene.cards.length === graph.cards.length) return "";
  const drawnCards = new Set(scene.cards);
  const hidden = scene.subjects.filter((card) => !drawnCards.has(card)).length;
  const start = `Showing ${scene.cards.length} of ${counted(graph.cards.length, "card")}.`;
  const what = scene.lit.size ? "are lit" : "are marked";
  if (hidden) return `${start} ${hidden.toLocaleString("en")} more ${what}.`;
  return `${start} Search or click to see others.`;
}

/** Explains the kinds of line that the scene has. */
function legendItems() {
  const links = [...scene.links.values()];
  const { finding } = scene.selection;
  const edges = finding ? [finding] : scene.cards.flatMap((card) => card.outs);
  const marks = edges.map((edge) => edge.mark);
  const isDoubted = scene.reach?.some(({ certain, all }) => all.size > certain.size);
  const has = (tone) => links.some((each) => each.tone === tone && each.isCertain && !each.isRead);
  const items = [
    ["path", "Value flows", has("path")],
    ["protected", "Unmasked", has("protected")],
    ["masked", "Masked", has("masked")],
    ["read", "Only read", links.some((each) => each.isRead)],
    ["possible", "Possible", isDoubted || links.some((each) => !each.isCertain)],
    ["gap", "Steps left out", scene.gaps.length > 0],
    ["breaks", "Breaks", marks.includes("breaks")],
    ["may-break", "May break", marks.includes("may break")],
    ["added", "Added", marks.includes("added")],
    ["removed", "Removed", marks.includes("removed")],
  ];
  const sample = (style) =>
    element("svg", { "aria-hidden": true }, element(`path.edge.${style}`, { d: "M2 8H26" }));
  return items
    .filter(([, , isUsed]) => isUsed)
    .map(([style, text]) => element("li", {}, sample(style), text));
}

const fitAll = () => drawn && camera.fit(drawn.bounds);
const showOverview = () => select({ classified: false });
const reframe = () => drawn && frame(undefined, false);

function focusGraph() {
  const head = world.querySelector(".selected .head") ?? world.querySelector(".head");
  head?.focus({ preventScroll: true });
}

function showPanel(isShown) {
  if (panel.hidden !== isShown) return;
  panel.hidden = !isShown;
  byId("details").setAttribute("aria-expanded", isShown);
  reframe();
}

const commands = {
  g: focusGraph,
  d() {
    showPanel(true);
    panel.focus();
  },
  "/": () => byId("search").focus(),
  "+": () => camera.zoom(1.25),
  "=": () => camera.zoom(1.25),
  "-": () => camera.zoom(0.8),
  0: fitAll,
  Escape: showOverview,
};
const buttons = {
  home: showOverview,
  fit: fitAll,
  "zoom-in": commands["+"],
  "zoom-out": commands["-"],
  classified: () => select({ ...scene.selection, classified: !scene.selection.classified }),
  details: () => showPanel(panel.hidden),
  skip: focusGraph,
};
for (const [id, run] of Object.entries(buttons)) byId(id).addEventListener("click", () => run());

addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (event.defaultPrevented || hasModifier || event.target === byId("search")) return;
  const arrow = !panel.contains(event.target) && ARROWS[event.key];
  const command = commands[event.key] ?? commands[event.key.toLowerCase()];
  if (arrow) camera.pan(-80 * arrow[0], -80 * arrow[1], true);
  else if (command) command();
  else return;
  event.preventDefault();
});
world.addEventListener("focusin", ({ target }) => {
  const slot = [...drawn.slots.values()].find((each) => each.element.contains(target));
  if (!slot || !target.matches(":focus-visible")) return;
  camera.reveal({ ...slot, y: slot.y + target.offsetTop, height: target.offsetHeight });
});
panel.addEventListener("click", (event) => {
  const address = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address);
  panel.focus();
});
addEventListener("popstate", showAgain);
addEventListener("resize", reframe);
startSearch(graph, (target) => {
  select(target);
  if (target.card && !focusOn(`row ${target.card.index} ${target.column}`)) {
    focusOn(`card ${target.card.index}`);
  }
});

if (graph.start && !location.hash) {
  const { card, column } = graph.start;
  history.replaceState(null, "", addressOf({ card: graph.cards[card], column }));
}
show();
