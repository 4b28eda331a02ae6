// Decides what a selection shows: which cards are drawn, and which cards, rows and links are lit.

import { classTone } from "./dom.js";
import { ANY, after, before, distances, listed, stepsDown, traceColumn } from "./lineage.js";

// Up to this many cards, all are drawn. Of more, only the neighbourhood of the selection.
const MOST_FOR_ALL = 80;
const NEIGHBOURHOOD = 30;

/**
 * `lit` maps each lit card to its lit rows, and each of those to whether it is certain. `links`
 * join rows; a link's path is ANY where it ends at the card itself.
 */
export function sceneOf(graph, selection) {
  const scene = { lit: new Map(), links: new Map(), selection };
  const { card, column, owner, project, classified } = selection;
  if (column !== undefined) {
    scene.trace = traceColumn(card, column);
    light(scene, { card, path: column }, true);
    for (const step of [...scene.trace.up, ...scene.trace.down]) lightStep(scene, step, classified);
  } else if (classified) {
    lightClassified(scene, graph.cards);
  } else if (card) {
    scene.reach = { up: distances([card], before), down: distances([card], after) };
    for (const each of [...scene.reach.up.keys(), ...scene.reach.down.keys()]) {
      scene.lit.set(each, new Map());
    }
  } else if (owner || project) {
    for (const each of graph.cards) {
      if (each.project === project || each.owners?.includes(owner)) scene.lit.set(each, new Map());
    }
  }
  const marked = [...new Set(graph.findings?.map((finding) => finding.card))];
  scene.subjects = scene.lit.size ? [...scene.lit.keys()] : marked;
  scene.cards = graph.cards.length > MOST_FOR_ALL ? neighbourhood(graph, scene) : graph.cards;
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

function lightStep(scene, { job, from, to, isCertain }, byClass) {
  const ends = [from, { card: job.card, path: to?.path ?? ANY }];
  if (to && to.card !== job.card) ends.push(to);
  const rows = ends.map((end) => light(scene, end, isCertain));
  const held = heldIn(from);
  const tone = byClass && held?.isProtected ? classTone(held) : "path";
  for (let index = 1; index < rows.length; index++) {
    const [start, end] = [rows[index - 1], rows[index]];
    const key = JSON.stringify([start.card.index, start.path, end.card.index, end.path]);
    const link = { from: start, to: end, isCertain, tone, isRead: !to };
    if (!scene.links.get(key)?.isCertain) scene.links.set(key, link);
  }
}

/** The class of the data in a column. */
function heldIn(column) {
  const { card, path } = listed(column);
  return card.byPath.get(path) ?? card.unlisted;
}

function lightClassified(scene, cards) {
  for (const card of cards) {
    const unlisted = { name: ANY, ...card.unlisted };
    for (const column of [...card.columns, unlisted].filter((each) => each.isProtected)) {
      const from = { card, path: column.name };
      light(scene, from, !column.isPossible);
      for (const step of stepsDown(from)) {
        // A job's own card has no classes. A dataset has, and its writer may have lowered one.
        const { to, job } = step;
        const endsAtJob = to?.card === job.card && !job.outputs.includes(job.card);
        if (!to || !(endsAtJob || to.path === ANY || heldIn(to)?.isProtected)) continue;
        lightStep(scene, { ...step, isCertain: step.isCertain && !column.isPossible }, true);
      }
    }
  }
}

/** The lit cards that are nearest to the selection, or else to the first card of interest. */
function neighbourhood(graph, scene) {
  const { card, owner, project, classified } = scene.selection;
  const degree = (each) => each.ins.length + each.outs.length;
  const candidates = scene.subjects.length ? scene.subjects : graph.cards;
  const isOverview = !card && !owner && !project && !classified;
  let starts = [card ?? candidates.find((each) => degree(each) > 1) ?? candidates[0]];
  if (isOverview && scene.subjects.length) {
    starts = candidates.slice(0, NEIGHBOURHOOD / 3);
  }
  const isWanted = (each) => !scene.lit.size || scene.lit.has(each);
  const ends = (each) => [...each.ins, ...each.outs].flatMap((edge) => [edge.from, edge.to]);
  const near = distances(starts, (each) => ends(each).filter(isWanted));
  const nearest = new Set([...near.keys(), ...(card ? [] : scene.subjects)]);
  return [...nearest].slice(0, NEIGHBOURHOOD).sort((one, other) => one.index - other.index);
}
