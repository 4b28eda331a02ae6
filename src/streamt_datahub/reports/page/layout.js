// Lays cards out from left to right, in layers, with a horizontal band for each project.
//
// An edge that spans layers gets a lane in each layer between its ends, and lanes are placed like
// cards. Edges bend only in the gaps between layers, so none passes behind a card.

import { addTo } from "./dom.js";

const LAYER_GAP = 52;
const WIDEST_GAP = 200;
const CARD_GAP = 22;
const LANE_GAP = 14;
const BAND = { side: 16, top: 40, bottom: 16, gap: 24 };
const SWEEPS = 12;

/**
 * Gives each card a slot, which has a layer and a place in it, and each edge a route: the slots of
 * its lanes. None of it depends on sizes, so opening a card keeps the order.
 */
export function arrange(cards, furtherEdges) {
  const shown = new Set(cards);
  const edges = cards.flatMap((card) => card.outs).filter((edge) => shown.has(edge.to));
  edges.push(...furtherEdges);
  const { sorted, layerOf } = assignLayers(cards, edges);
  const bands = orderProjects(sorted, layerOf);
  const layers = [];
  const newSlot = (card, layer) => {
    const slot = { layer, band: bands.indexOf(card.project), left: new Set(), right: new Set() };
    while (layers.length <= layer) layers.push([]);
    layers[layer].push(slot);
    return slot;
  };
  const slots = new Map();
  for (const card of sorted) {
    slots.set(card, Object.assign(newSlot(card, layerOf.get(card)), { card }));
  }
  // The edges that leave one card share their lanes.
  const lanes = new Map();
  const routes = new Map();
  for (const edge of edges) {
    const [start, end] = [slots.get(edge.from), slots.get(edge.to)];
    const isBack = end.layer <= start.layer;
    const count = isBack ? start.layer - end.layer + 1 : end.layer - start.layer - 1;
    const route = Array.from({ length: count }, (_, step) => {
      const layer = isBack ? start.layer - step : start.layer + 1 + step;
      const key = `${edge.from.index} ${layer}`;
      if (!lanes.has(key)) lanes.set(key, newSlot(edge.from, layer));
      return lanes.get(key);
    });
    routes.set(edge, route);
    [start, ...route, end].reduce(join);
  }
  reduceCrossings(layers);
  return { layers, slots, routes, bands };
}

function join(one, other) {
  const [left, right] = one.layer < other.layer ? [one, other] : [other, one];
  if (left.layer !== right.layer) {
    left.right.add(right);
    right.left.add(left);
  }
  return other;
}

/** Puts each card to the right of its inputs. An edge that closes a circle points back. */
function assignLayers(cards, edges) {
  const sorted = [];
  const seen = new Set();
  const inputs = (card) => edges.filter(({ to }) => to === card).map(({ from }) => from);
  const outputs = (card) => edges.filter(({ from }) => from === card).map(({ to }) => to);
  const visit = (card) => {
    if (seen.has(card)) return;
    seen.add(card);
    outputs(card).reverse().forEach(visit);
    sorted.unshift(card);
  };
  [...cards.filter((card) => !inputs(card).length).reverse(), ...cards].forEach(visit);
  const layerOf = new Map();
  for (const card of sorted) {
    layerOf.set(card, Math.max(-1, ...inputs(card).map((each) => layerOf.get(each) ?? -1)) + 1);
  }
  // A card with more outputs than inputs moves next to its outputs, which shortens the edges.
  for (const card of [...sorted].reverse()) {
    const later = outputs(card).map((each) => layerOf.get(each));
    const ahead = later.filter((layer) => layer > layerOf.get(card));
    if (ahead.length > inputs(card).length) layerOf.set(card, Math.min(...ahead) - 1);
  }
  return { sorted, layerOf };
}

function orderProjects(cards, layerOf) {
  const layers = new Map();
  for (const card of cards) addTo(layers, card.project, layerOf.get(card));
  const start = (project) => Math.min(...layers.get(project));
  return [...layers.keys()].sort((one, other) => start(one) - start(other));
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Sorts each layer by its neighbours' places, back and forth, and keeps the best order seen. */
function reduceCrossings(layers) {
  const sortLayer = (layer, weight) => {
    const weights = new Map(layer.map((slot, index) => [slot, weight(slot) ?? index]));
    // Of equals, the one whose edges lead to a lower band goes lower.
    const pull = (slot) => mean([slot, ...slot.left, ...slot.right].map((each) => each.band));
    layer.sort(
      (one, other) =>
        one.band - other.band || weights.get(one) - weights.get(other) || pull(one) - pull(other),
    );
    layer.forEach((slot, index) => {
      slot.order = index;
    });
  };
  // The first order is that of a walk along the edges, which keeps what is connected together.
  const walk = new Map();
  const visit = (slot) => {
    if (walk.has(slot)) return;
    walk.set(slot, walk.size);
    [...slot.left, ...slot.right].forEach(visit);
  };
  layers.flat().forEach(visit);
  for (const layer of layers) sortLayer(layer, (slot) => walk.get(slot));
  let best = { count: Infinity };
  for (let sweep = 0; sweep < SWEEPS && best.count; sweep++) {
    const side = sweep % 2 ? "right" : "left";
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      const orders = (slot) => [...slot[side]].map((each) => each.order);
      sortLayer(layer, (slot) => (slot[side].size ? mean(orders(slot)) : undefined));
    }
    // Now and then a swap that gains nothing is made too, to get out of a local minimum.
    for (const layer of layers) swapNeighbours(layer, sweep % 3 === 2);
    let count = 0;
    for (const layer of layers) {
      layer.forEach((slot, index) => {
        for (const lower of layer.slice(index + 1)) count += crossings(slot, lower);
      });
    }
    if (count < best.count) best = { count, layers: layers.map((layer) => [...layer]) };
  }
  layers.splice(0, layers.length, ...best.layers);
}

function swapNeighbours(layer, swapsEquals) {
  for (let index = 1; index < layer.length; index++) {
    const [upper, lower] = [layer[index - 1], layer[index]];
    const [now, swapped] = [crossings(upper, lower), crossings(lower, upper)];
    if (upper.band === lower.band && (swapped < now || (swapsEquals && now && swapped === now))) {
      layer.splice(index - 1, 2, lower, upper);
      [lower.order, upper.order] = [index - 1, index];
    }
  }
}

/** How many edges of two slots cross, if the first is above the second. */
function crossings(upper, lower) {
  let count = 0;
  for (const side of ["left", "right"]) {
    for (const one of upper[side]) {
      for (const other of lower[side]) count += one.order > other.order ? 1 : 0;
    }
  }
  return count;
}

/**
 * Gives each slot its x and y, from its width, its height and its axis, which is the line, below its
 * top, that should be level with its neighbours'. Returns each project's box.
 */
export function place({ layers, bands }) {
  let top = 0;
  const members = bands.map((_, band) => {
    const rows = layers.map((layer) => layer.filter((slot) => slot.band === band));
    straighten(rows);
    const slots = rows.flat();
    const shift = top + BAND.top - Math.min(...slots.map((slot) => slot.y));
    for (const slot of slots) slot.y += shift;
    top = Math.max(...slots.map((slot) => slot.y + slot.height)) + BAND.bottom + BAND.gap;
    return slots;
  });
  let x = BAND.side;
  for (const layer of layers) {
    // Steep edges need a wider gap to be told apart.
    const rise = (from, to) => Math.abs(to.y - from.y) * Math.max(1, from.litRows ?? 0);
    const rises = layer.flatMap((slot) => [...slot.right].map((to) => rise(slot, to)));
    const steepness = rises.reduce((sum, each) => sum + each, 0) / 30;
    for (const slot of layer) slot.x = x;
    x += (layer[0]?.width ?? 0) + Math.round(Math.min(WIDEST_GAP, LAYER_GAP + steepness));
  }
  return members.map((slots, band) => {
    const { x, y, width, height } = boundsOf(slots);
    return {
      project: bands[band],
      x: x - BAND.side,
      y: y - BAND.top,
      width: width + 2 * BAND.side,
      height: height + BAND.top + BAND.bottom,
    };
  });
}

export function boundsOf(boxes) {
  const x = Math.min(...boxes.map((box) => box.x));
  const y = Math.min(...boxes.map((box) => box.y));
  const right = Math.max(...boxes.map((box) => box.x + box.width));
  const bottom = Math.max(...boxes.map((box) => box.y + box.height));
  return { x, y, width: right - x, height: bottom - y };
}

/** Moves one band's slots level with their neighbours, as far as their order and sizes allow. */
function straighten(rows) {
  for (const row of rows) pack(row, () => 0);
  const sweeps = [...Array(SWEEPS).fill(["left", "right"]), ["right"], ["left"]];
  sweeps.forEach((sides, sweep) => {
    for (const row of sweep % 2 ? rows : [...rows].reverse()) {
      pack(row, (slot) => {
        const near = sides.flatMap((side) => [...slot[side]]).filter((n) => n.band === slot.band);
        const lit = near.filter((each) => slot.litRows && each.litRows);
        const axes = (lit.length ? lit : near).map((each) => each.y + each.axis);
        return axes.length ? mean(axes) - slot.axis : slot.y;
      });
    }
  });
}

/** Puts a row's slots as near to their wanted y as they fit. Those that collide move as a block. */
function pack(row, wanted) {
  const blocks = [];
  let offset = 0;
  row.forEach((slot, index) => {
    let block = { sum: wanted(slot) - offset, members: [[slot, offset]] };
    const level = ({ sum, members }) => sum / members.length;
    while (blocks.length && level(blocks.at(-1)) > level(block)) {
      const { sum, members } = blocks.pop();
      block = { sum: sum + block.sum, members: [...members, ...block.members] };
    }
    blocks.push(block);
    offset += slot.height + (slot.card && row[index + 1]?.card ? CARD_GAP : LANE_GAP);
  });
  for (const { sum, members } of blocks) {
    for (const [slot, below] of members) slot.y = Math.round(sum / members.length) + below;
  }
}

/** The SVG path from a point on a card's right side, along lanes, to one on a card's left side. */
export function curve(start, lanes, end) {
  const isBack = end.x <= start.x;
  let at = start;
  let path = `M${at.x} ${at.y}`;
  const bendTo = (x, y, turn) => {
    const middle = turn ? x + turn * LAYER_GAP * 0.6 : (at.x + x) / 2;
    path += `C${middle} ${at.y} ${middle} ${y} ${x} ${y}`;
  };
  lanes.forEach(({ x, y, width }, index) => {
    bendTo(isBack ? x + width : x, y, isBack && index === 0 ? 1 : 0);
    at = { x: isBack ? x : x + width, y };
    path += `H${at.x}`;
  });
  bendTo(end.x - 7, end.y, isBack ? -1 : 0);
  return `${path}H${end.x - 1}`;
}
