// Follows a column or a card by the rules of review/impact.py. The tests compare the two.

import { addTo } from "./dom.js";
import { after, before, distances, listed } from "./lineage.js";

// A circle of projects that nest a ROW in itself would make ever longer paths.
const MOST_UNLISTED_LEVELS = 8;

const isWithin = (inner, outer) =>
  inner.card === outer.card &&
  (inner.path === outer.path || inner.path.startsWith(`${outer.path}.`));
const overlaps = (one, other) => isWithin(one, other) || isWithin(other, one);
const isAmong = (column, columns) => columns.some((each) => isWithin(column, each));
const hasOwnCard = (job) => !job.outputs.includes(job.card);

/**
 * What lies upstream and downstream of a column. Each side has:
 * - `steps`, which are certain: {job, from, to}. `to` is null where the job only reads the column,
 *   and `from` where it writes the column from no input;
 * - `doubts`, the jobs at which certainty ends: {job, reason, columns};
 * - `beyond`, the cards of those jobs and all past them, nearest first.
 */
export function traceColumn(card, path) {
  const [row, job] = [{ card, path }, card.job];
  if (!job || !hasOwnCard(job)) return { up: traceUp([row]), down: traceDown([row]) };
  // A row of a job's own card stands for the columns that it writes, or else for those it reads.
  const written = job.edges.map((edge) => edge.to).filter((to) => to.path === path);
  const read = written.length ? [] : readsOf(job, row);
  const [up, down] = [traceUp([...written, ...read]), traceDown(written)];
  up.steps.unshift(...read.map((from) => ({ job, from, to: row })));
  down.steps.unshift(...written.map((to) => ({ job, from: row, to })));
  if (read.length && job.outputs.length) down.beyond = distances([card], after);
  return { up, down };
}

/** The input columns behind a row of a job that writes no known column. */
function readsOf(job, { path }) {
  const declared = job.reads.filter((read) => read.path === path);
  if (declared.length) return declared;
  return job.inputs.filter((card) => card.byPath.has(path)).map((card) => ({ card, path }));
}

/** The steps along the column edges from the starts, and the columns of each card they reach. */
function walk(starts, isUp) {
  const [steps, reached, seen, queue] = [[], new Map(), new Set(), [...starts]];
  for (const at of queue) {
    const key = `${at.card.index} ${at.path}`;
    if (seen.has(key)) continue;
    seen.add(key);
    addTo(reached, at.card, at);
    // The values of a misnamed job may land in any column, so none of its edges is certain.
    for (const job of (isUp ? at.card.writers : at.card.readers).filter((e) => !e.isMisnamed)) {
      for (const { to, origins, isCopy } of job.edges) {
        for (const origin of origins) {
          const [near, far] = isUp ? [to, origin] : [origin, to];
          if (!overlaps(at, near)) continue;
          // In a copy, a field follows what holds it.
          const path = far.path + (isCopy ? at.path.slice(near.path.length) : "");
          const end = listed({ card: far.card, path }, MOST_UNLISTED_LEVELS);
          steps.push(isUp ? { job, from: end, to: at } : { job, from: at, to: end });
          queue.push(end);
        }
      }
    }
  }
  return { steps, reached };
}

function traceDown(starts) {
  const { steps, reached } = walk(starts, false);
  const passed = new Map();
  for (const step of steps) addTo(passed, step.job, step.from);
  const doubts = [];
  for (const job of new Set([...reached.keys()].flatMap((card) => card.readers))) {
    const columns = job.inputs.flatMap((card) => reached.get(card) ?? []);
    const reads = job.reads.filter((read) => columns.some((each) => overlaps(each, read)));
    for (const from of columns.filter((each) => !passed.get(job)?.includes(each))) {
      for (const { path } of reads.filter((read) => overlaps(from, read))) {
        const isListed = hasOwnCard(job) && !job.edges.length;
        steps.push({ job, from, to: isListed ? { card: job.card, path } : null });
      }
    }
    const reason = doubtAfter(job, columns, reads);
    if (reason) doubts.push({ job, reason, columns });
  }
  return { steps, doubts, beyond: beyondDoubts(doubts, after) };
}

function doubtAfter(job, columns, reads) {
  if (job.state !== "complete") {
    return columns.every((each) => isAmong(each, job.withheld)) ? null : "open-columns";
  }
  if (reads.length && job.isMisnamed) return "open-columns";
  const isOrigin = ({ card, path }) =>
    job.edges.some(({ origins }) => origins.some((e) => e.card === card && e.path === path));
  return job.outputs.length && !reads.every(isOrigin) ? "rows" : null;
}

function traceUp(starts) {
  const { steps, reached } = walk(starts, true);
  const doubts = [];
  for (const [card, columns] of reached) {
    for (const job of card.writers) {
      const traced = job.edges.filter((edge) => edge.origins.length).map((edge) => edge.to);
      for (const { to, origins } of job.edges) {
        const at = (job.isMisnamed || !origins.length) && columns.find((e) => overlaps(e, to));
        if (at) steps.push({ job, from: null, to: at });
      }
      const isOpen = job.state !== "complete" && !columns.every((each) => isAmong(each, traced));
      if (isOpen || job.isMisnamed) doubts.push({ job, reason: "open-columns", columns });
    }
  }
  return { steps, doubts, beyond: beyondDoubts(doubts, before) };
}

function beyondDoubts(doubts, neighbours) {
  const cards = doubts.map(({ job }) => job.card);
  return distances(cards, neighbours);
}

/** The cards that are `certain` to lie on one side of a card, and `all` that may. */
export function traceCard(start, isUp) {
  const farEnds = (job) => (isUp ? job.inputs : job.outputs);
  const past = (job, card, isCertain) => {
    if (!job.keepsInputsApart) return farEnds(job);
    if (!job.routes) return isCertain ? [] : farEnds(job);
    const routes = job.routes.map((route) => (isUp ? [...route].reverse() : route));
    const ends = new Set(routes.filter(([near]) => near === card.index).map(([, far]) => far));
    return farEnds(job).filter((each) => ends.has(each.index));
  };
  const reach = (isCertain) =>
    distances([start, ...(start.job ? farEnds(start.job) : [])], (card) =>
      (isUp ? card.writers : card.readers).flatMap((job) => [
        job.card,
        ...past(job, card, isCertain),
      ]),
    );
  return { certain: reach(true), all: reach(false) };
}
