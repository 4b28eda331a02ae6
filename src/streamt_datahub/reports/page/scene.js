// Decides what a selection shows: which cards are drawn, and which cards, rows and links are lit.

import { addTo, classTone, markTone } from "./dom.js";
import { ANY, after, before, distances, findingsOfColumn, GROUPS, listed } from "./lineage.js";
import { traceCard, traceColumn } from "./trace.js";

// Up to this many cards, all are drawn. Of more, only the neighbourhood of the selection.
const MOST_FOR_ALL = 80;
const NEIGHBOURHOOD = 30;
// Among more cards than this, a column's path is drawn alone, so that it fits the window.
const MOST_AROUND_A_PATH = 20;
// A path with more cards than that is drawn in outline. On each side of its column, that has so
// many steps before the last, and so many cards beside each other.
const FIRST_STEPS = 2;
const IN_ONE_STEP = 4;

/**
 * `lit` maps each lit card to its lit rows, and each of those to whether it is certain. `links`
 * join rows; a link's path is ANY where it ends at the card itself. `subjects` are to be in view.
 * `gaps` are edges that stand for the steps of a path that are not drawn.
 */
export function sceneOf(graph, selection) {
  const scene = { lit: new Map(), links: new Map(), gaps: [], selection };
  const { card, column, finding, classified } = selection;
  if (finding) lightFinding(scene, finding, finding.columns ?? []);
  else if (column !== undefined) lightColumn(scene, graph);
  else if (card && !classified) lightCard(scene, card);
  else if (card) light(scene, { card, path: ANY }, true);
  else lightGroup(scene, graph);
  const selected = [...scene.lit.keys()];
  if (classified && !finding && column === undefined) lightClassified(scene, graph);
  const marked = [...graph.findings, ...graph.changes].flatMap((each) => each.card ?? []);
  const others = graph.verdict ? [...new Set(marked)] : [];
  scene.subjects = [selected, [...scene.lit.keys()], others].find((each) => each.length) ?? [];
  scene.cards = cardsToDraw(graph, scene).sort((one, other) => one.index - other.index);
  return scene;
}

/** Lights the row that shows the column, and returns it. */
function light(scene, column, isCertain) {
  const { card, path } = listed(column);
  if (!scene.lit.has(card)) scene.lit.set(card, new Map());
  const rows = scene.lit.get(card);
  const row = card.byPath.has(path) ? path : ANY;
  rows.set(row, isCertain || rows.get(row) === true);
  return { card, path: row };
}

const whole = (card) => ({ card, path: ANY });
const linkKey = (from, to) => JSON.stringify([from.card.index, from.path, to.card.index, to.path]);

/** Joins two rows, unless a link that says more joins them. */
function addLink(scene, link) {
  const [from, to] = [link.from, link.to].map((end) => {
    const { card, path } = listed(end);
    return card.byPath.has(path) ? { card, path } : whole(card);
  });
  const old = scene.links.get(linkKey(from, to));
  if (!old || weightOf(link) > weightOf(old)) {
    scene.links.set(linkKey(from, to), { ...link, from, to });
  }
}

export function weightOf({ tone, isCertain, isRead, isOfFinding }) {
  return 8 * !!isOfFinding + 4 * (tone === "protected") + 2 * isCertain + !isRead;
}

function lightColumn(scene, graph) {
  const { card, column: path } = scene.selection;
  scene.trace = traceColumn(card, path);
  const { up, down } = scene.trace;
  light(scene, { card, path }, true);
  for (const step of [...up.steps, ...down.steps]) lightStep(scene, step);
  const certain = new Set(scene.lit.keys());
  const addPossible = (from, to) => addLink(scene, { from, to, tone: "path", isCertain: false });
  for (const [side, neighbours] of [
    [up, before],
    [down, after],
  ]) {
    const join = side === up ? (near, far) => addPossible(far, near) : addPossible;
    for (const { job, columns } of side.doubts.filter((each) => !certain.has(each.job.card))) {
      for (const column of columns) join(column, whole(job.card));
    }
    for (const near of side.beyond.keys()) {
      if (!certain.has(near)) light(scene, whole(near), false);
      for (const far of neighbours(near)) if (!certain.has(far)) join(whole(near), whole(far));
    }
  }
  for (const finding of findingsOfColumn(graph, card, path)) lightFinding(scene, finding, [path]);
}

function lightStep(scene, { job, from, to }) {
  const ends = [from, { card: job.card, path: to?.path ?? ANY }, to?.card !== job.card && to];
  const rows = ends.filter(Boolean).map((end) => light(scene, end, true));
  const held = scene.selection.classified && from && heldIn(from);
  const tone = held?.isProtected ? classTone(held) : "path";
  for (let index = 1; index < rows.length; index++) {
    addLink(scene, { from: rows[index - 1], to: rows[index], tone, isCertain: true, isRead: !to });
  }
}

/** The class of the data in a column. */
function heldIn(column) {
  const { card, path } = listed(column);
  return card.byPath.get(path) ?? card.unlisted;
}

/** Lights whom a finding concerns, and these columns of its dataset. */
function lightFinding(scene, { card, dataset, mark }, paths) {
  if (card) light(scene, whole(card), true);
  for (const path of dataset ? (paths.length ? paths : [ANY]) : []) {
    const from = light(scene, { card: dataset, path }, true);
    if (!card?.ins.some((edge) => edge.from === dataset)) continue;
    const link = { from, to: whole(card), tone: markTone(mark) };
    addLink(scene, { ...link, isCertain: true, isOfFinding: true });
  }
}

function lightCard(scene, card) {
  scene.reach = [traceCard(card, true), traceCard(card, false)];
  for (const { certain, all } of scene.reach) {
    for (const each of all.keys()) light(scene, whole(each), certain.has(each));
  }
}

/** Lights the cards of the selected project, owner or tag, or the columns of the class. */
function lightGroup(scene, { cards }) {
  const { project, group } = scene.selection;
  for (const card of project || group ? cards : []) {
    if (group ? !GROUPS[group.kind](card).includes(group.name) : card.project !== project) continue;
    const columns = [...card.columns, { name: ANY, ...card.unlisted }];
    const rows = group?.kind === "level" && columns.filter(({ level }) => level === group.name);
    for (const row of rows || [{ name: ANY }]) {
      light(scene, { card, path: row.name }, !row.isPossible);
    }
  }
}

function lightClassified(scene, { holdings, flows }) {
  for (const held of holdings) light(scene, held, !held.isPossible);
  for (const flow of flows) {
    // A job that has a card of its own holds nothing, and only passes the data on.
    if (!scene.lit.get(flow.to.card)?.has(flow.to.path)) light(scene, flow.to, flow.isCertain);
    addLink(scene, { ...flow, tone: classTone(flow) });
  }
}

function cardsToDraw(graph, scene) {
  if (scene.trace && graph.cards.length > MOST_AROUND_A_PATH) {
    return scene.lit.size > MOST_AROUND_A_PATH ? outlineOfPath(scene) : [...scene.lit.keys()];
  }
  return graph.cards.length > MOST_FOR_ALL ? neighbourhood(graph, scene) : [...graph.cards];
}

/** On each side of a column: the way to its farthest end, and a few cards beside that way. */
function outlineOfPath({ selection, links, lit, gaps }) {
  const chosen = new Set([selection.card]);
  const isCertain = (card) => [...lit.get(card).values()].includes(true);
  for (const [near, far] of [
    ["to", "from"],
    ["from", "to"],
  ]) {
    const next = new Map();
    for (const link of links.values()) addTo(next, link[near].card, link[far].card);
    const steps = distances([selection.card], (card) => next.get(card) ?? []);
    const cards = [...steps.keys()];
    const way = [cards.findLast(isCertain)];
    while (way[0] !== selection.card) {
      way.unshift(cards.find((card) => next.get(card)?.includes(way[0])));
    }
    const shown =
      way.length > FIRST_STEPS + 3 ? [...way.slice(0, FIRST_STEPS + 1), way.at(-1)] : way;
    for (const card of shown) chosen.add(card);
    if (shown !== way) gaps.push({ [near]: shown.at(-2), [far]: shown.at(-1), mark: "gap" });
    for (const card of way.slice(0, 2)) {
      for (const each of [...new Set(next.get(card))].slice(0, IN_ONE_STEP)) chosen.add(each);
    }
  }
  return [...chosen];
}

/** The cards that are nearest to the selection, or else to the first cards of interest. */
function neighbourhood(graph, { selection, subjects, lit }) {
  const degree = (each) => each.ins.length + each.outs.length;
  const candidates = subjects.length ? subjects : graph.cards;
  let starts = [selection.card ?? candidates.find((each) => degree(each) > 1) ?? candidates[0]];
  if (subjects.length && (selection.finding || !lit.size)) {
    starts = subjects.slice(0, NEIGHBOURHOOD / 3);
  }
  const isWanted = (each) => !lit.size || lit.has(each);
  const ends = (each) => [...each.ins, ...each.outs].flatMap((edge) => [edge.from, edge.to]);
  const near = [...distances(starts, (each) => ends(each).filter(isWanted)).keys()];
  // Many readers must not push out what a card reads.
  const inputs = starts.flatMap(before).filter(isWanted).slice(0, IN_ONE_STEP);
  const group = selection.group || selection.project ? subjects : [];
  const nearest = new Set([...starts, ...group, ...inputs, ...near, ...subjects]);
  return [...nearest].slice(0, NEIGHBOURHOOD);
}
