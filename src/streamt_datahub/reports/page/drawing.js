// Draws a scene: cards are HTML, which wraps and measures their text, and edges are SVG.

import {
  addTo,
  cardIcon,
  classBadge,
  classTone,
  counted,
  element,
  icon,
  markBadges,
  markTone,
  wrappable,
} from "./dom.js";
import { arrange, boundsOf, curve, place } from "./layout.js";
import { ANY } from "./lineage.js";
import { weightOf } from "./scene.js";

// An open card shows this many columns, and the lit ones. The panel lists them all.
const MOST_ROWS = 30;
// More lines than this between two cards could not be told apart, and are drawn as one.
const MOST_LINES = 6;
const TRACK = 6;

/** Fills `world`. Returns the slot of each card, which has its box, and the box of them all. */
export function draw(world, scene, isOpen, actions) {
  const layout = arrange(scene.cards, scene.gaps);
  const { slots, layers } = layout;
  for (const [card, slot] of slots) {
    slot.rows = new Map();
    slot.element = cardElement(card, slot.rows, scene, isOpen(card), actions);
    slot.litRows = scene.reach ? 0 : scene.lit.get(card)?.size;
  }
  // The order of the elements is the order of the Tab key.
  const cards = layers.flat().filter((slot) => slot.card);
  world.replaceChildren(...cards.map((slot) => slot.element));
  const lines = linesOf(scene, layout);
  measure(layers);
  const boxes = place(layout);
  for (const slot of cards) {
    position(slot.element, { x: slot.x, y: slot.y, width: slot.width });
    slot.element.append(...hiddenNeighbours(slot.card, slots));
  }
  const edges = element("svg.edges", { "aria-hidden": true }, lines.map(lineElements));
  world.prepend(...boxes.map((box) => projectElement(box, actions)), edges);
  return { slots, layers, bounds: boundsOf(boxes) };
}

function position(target, { x, y, width, height }) {
  Object.assign(target.style, { left: `${x}px`, top: `${y}px`, width: `${width}px` });
  if (height) target.style.height = `${height}px`;
}

/** Makes the cards of a layer equally wide. All are read before any is changed, which is faster. */
function measure(layers) {
  const widths = layers.map((layer) =>
    Math.max(0, ...layer.map((slot) => (slot.element?.offsetWidth ?? 0) + 1)),
  );
  for (const slot of layers.flat()) {
    slot.width = widths[slot.layer];
    if (slot.element) slot.element.style.width = `${slot.width}px`;
  }
  const middle = (part) => Math.round(part.offsetTop + part.offsetHeight / 2) + 1;
  for (const slot of layers.flat()) {
    slot.height = slot.element?.offsetHeight ?? (slot.tracks.length - 1) * TRACK;
    slot.port = slot.element ? middle(slot.element.firstChild) : slot.height / 2;
    slot.ports = new Map([...(slot.rows ?? [])].map(([path, row]) => [path, middle(row)]));
    // Cards are aligned by their first lit row, so that a column's path runs straight.
    const litRow = slot.element?.querySelector(".row.lit");
    slot.axis = litRow ? middle(litRow) : slot.port;
  }
}

function cardElement(card, rows, scene, isOpen, actions) {
  const { selection, lit } = scene;
  const isSelected = (selection.finding ?? selection).card === card;
  const litRows = lit.get(card) ?? new Map();
  const shown = card.columns.filter(
    (column, index) => (isOpen && index < MOST_ROWS) || litRows.has(column.name) || column.marks,
  );
  for (const column of shown) {
    rows.set(column.name, rowElement(card, column, rows, scene, actions));
  }
  const isPossible = litRows.size > 0 && ![...litRows.values()].includes(true);
  const classes = [
    isSelected && "selected",
    lit.size > 0 && (lit.has(card) ? "lit" : "dim"),
    isPossible && "possible",
    // The first mark is the worst.
    card.marks && markTone(card.marks[0]),
    card.marks?.includes("removed") && "gone",
  ];
  const head = element(
    "button.head",
    {
      "data-focus": `card ${card.index}`,
      "aria-current": isSelected || undefined,
      click: () => actions.select({ card }),
      keydown: (event) => actions.move(event, card),
    },
    cardIcon(card),
    element(
      "span",
      {},
      element("b", {}, wrappable(card.name)),
      element("small", {}, card.label),
      card.sink && element("small", {}, "by ", wrappable(card.sink)),
    ),
  );
  return element(
    ["div.card", ...classes.filter(Boolean)].join("."),
    { role: "group", "aria-label": card.name },
    head,
    card.marks && element("div.marks", {}, markBadges(card)),
    [...rows.values()],
    toggleElement(card, isOpen, card.columns.length - shown.length, actions),
  );
}

function toggleElement(card, isOpen, hidden, actions) {
  const total = card.columns.length;
  if (!total || (!isOpen && !hidden)) return null;
  const more = hidden === total ? counted(total, "column") : `${hidden} more`;
  const less = hidden ? `${hidden} more in the panel` : "Close";
  const attributes = {
    "data-focus": `toggle ${card.index}`,
    "aria-expanded": isOpen,
    click: () => actions.toggle(card),
  };
  return element("button.toggle", attributes, isOpen ? less : more, icon("down"));
}

function rowElement(card, column, rowsAbove, { selection, lit }, actions) {
  const isCertain = lit.get(card)?.get(column.name);
  const isSelected = selection.card === card && selection.column === column.name;
  const isNested = rowsAbove.has(column.parent);
  const tone = isCertain === undefined ? "" : isCertain ? "lit" : "lit.possible";
  const held = selection.classified && column.isProtected ? classTone(column) : "";
  const badges = [...markBadges(column), classBadge(column)].filter(Boolean);
  if (column.isMissing && !column.marks) badges.push(element("span.badge.breaks", {}, "missing"));
  const mark = selection.finding && isCertain ? markTone(selection.finding.mark) : "";
  const row = element(
    `button.row.${tone}.${held || mark}.${column.marks?.includes("removed") ? "gone" : ""}`,
    {
      "data-focus": `row ${card.index} ${column.name}`,
      "aria-current": isSelected || undefined,
      title: `${column.name} ${column.type ?? ""}`.trim(),
      click: () => actions.select(isSelected ? { card } : { card, column: column.name }),
    },
    element("span.name", {}, wrappable(column.name.slice(isNested ? column.parent.length + 1 : 0))),
    badges.length ? badges : column.type && element("small", {}, column.type.split(/[<(]/)[0]),
  );
  row.depth = isNested ? rowsAbove.get(column.parent).depth + 1 : 0;
  row.style.setProperty("--depth", Math.min(row.depth, 5));
  return row;
}

/** Says on each side of a card how many of its neighbours are not drawn. */
function hiddenNeighbours(card, slots) {
  const sides = [
    ["left", card.ins.filter((edge) => !slots.has(edge.from)).length, "input"],
    ["right", card.outs.filter((edge) => !slots.has(edge.to)).length, "reader"],
  ];
  return sides
    .filter(([, count]) => count)
    .map(([side, count, noun]) =>
      element(`span.hidden.${side}`, { title: `${counted(count, noun)} not drawn` }, `+${count}`),
    );
}

function projectElement(box, actions) {
  const { project } = box;
  const attributes = {
    tabindex: -1,
    title: project.name,
    click: () => actions.select({ project }),
  };
  const made = element("div.project", {}, element("button", attributes, project.name));
  position(made, box);
  made.style.setProperty("--left", `${box.x}px`);
  return made;
}

/** A line for each lit link, and for each edge that has none. Each start has a track in a lane. */
function linesOf(scene, { slots, routes }) {
  const links = new Map();
  for (const link of scene.links.values()) {
    addTo(links, `${link.from.card.index} ${link.to.card.index}`, link);
  }
  const lines = [];
  for (const [edge, lanes] of routes) {
    const ends = { from: { card: edge.from, path: ANY }, to: { card: edge.to, path: ANY } };
    const tone = edgeTone(edge, scene);
    const isSure = ({ certain }) => certain.has(edge.from) && certain.has(edge.to);
    const plain = { ...ends, tone, isCertain: tone !== "path" || scene.reach.some(isSure) };
    const between = links.get(`${edge.from.index} ${edge.to.index}`) ?? [plain];
    for (const link of between.length > MOST_LINES ? [{ ...gravest(between), ...ends }] : between) {
      lines.push({ ...link, lanes, start: slots.get(edge.from), end: slots.get(edge.to) });
    }
  }
  const rowNumber = ({ from, start }) => [...start.rows.keys()].indexOf(from.path);
  for (const { from, lanes } of lines.sort((one, other) => rowNumber(one) - rowNumber(other))) {
    for (const lane of lanes) lane.tracks = [...new Set([...(lane.tracks ?? []), from.path])];
  }
  // What is lit is drawn last, and so on top.
  const rank = ({ tone }) => ["dim", "plain"].includes(tone);
  return lines.sort((one, other) => rank(other) - rank(one));
}

function gravest(links) {
  return links.reduce((one, other) => (weightOf(other) > weightOf(one) ? other : one));
}

function edgeTone({ from, to, mark }, { lit, reach, selection }) {
  const isOnPath = reach?.some(({ all }) => all.has(from) && all.has(to));
  const isInGroup = (selection.group || selection.project) && lit.has(from) && lit.has(to);
  if (mark && !selection.finding) return markTone(mark);
  if (isOnPath) return "path";
  return !lit.size || isInGroup ? "plain" : "dim";
}

function lineElements({ from, to, start, end, lanes, tone, isCertain, isRead }) {
  const height = (slot, path) => slot.y + (slot.ports.get(path) ?? slot.port);
  const first = { x: start.x + start.width, y: height(start, from.path) };
  const last = { x: end.x, y: height(end, to.path) };
  const tracks = lanes.map((lane) => ({
    ...lane,
    y: lane.y + lane.tracks.indexOf(from.path) * TRACK,
  }));
  const style = `${tone}.${isCertain ? "" : "possible"}.${isRead ? "read" : ""}`;
  return [
    element(`path.edge.${style}`, { d: curve(first, tracks, last) }),
    element(`path.tip.${tone}`, { d: `M${last.x} ${last.y}l-7 -4v8z` }),
  ];
}
