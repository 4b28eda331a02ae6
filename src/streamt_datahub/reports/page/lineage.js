// Links the page's data into objects, and follows cards and columns through them.

import { addTo } from "./dom.js";

/** The path that stands for any column of a card. */
export const ANY = "";

/** Replaces each index in the data with its card, and gives each card its jobs and edges. */
export function connect(data) {
  const { cards, projects } = data;
  cards.forEach((card, index) => {
    const columns = card.columns ?? [];
    Object.assign(card, { index, columns, readers: [], writers: [], ins: [], outs: [] });
    card.project = projects[card.project];
    card.byPath = new Map(columns.map((column) => [column.name, column]));
  });
  const addEdge = (from, to, mark) => {
    const edge = { from, to, mark };
    from.outs.push(edge);
    to.ins.push(edge);
  };
  const toRef = ([card, path]) => ({ card: cards[card], path });
  for (const job of data.jobs) {
    job.card = cards[job.card];
    job.card.job = job;
    job.inputs = (job.inputs ?? []).map((index) => cards[index]);
    job.outputs = (job.outputs ?? []).map((index) => cards[index]);
    job.reads = (job.reads ?? []).map(toRef);
    job.withheld = (job.withheld ?? []).map(toRef);
    job.edges ??= [];
    for (const edge of job.edges) {
      edge.to = toRef(edge.to);
      edge.origins = (edge.origins ?? []).map(toRef);
    }
    for (const input of job.inputs) {
      input.readers.push(job);
      addEdge(input, job.card);
    }
    for (const output of job.outputs) {
      output.writers.push(job);
      if (output !== job.card) addEdge(job.card, output);
    }
    if (!job.outputs.includes(job.card)) job.card.writers.push(job);
  }
  for (const [from, to, mark] of data.markedEdges ?? []) {
    const edge = cards[from].outs.find((each) => each.to === cards[to]);
    if (edge) edge.mark = mark;
    else addEdge(cards[from], cards[to], mark);
  }
  for (const finding of data.findings ?? []) {
    finding.card = cards[finding.card];
    finding.at &&= toRef(finding.at);
  }
  return { ...data, byId: new Map(cards.map((card) => [card.id, card])) };
}

/** What holds a field. A dot does not tell, since `a.b` may be a column. */
export function parentOf(card, path) {
  if (card.byPath.has(path)) return card.byPath.get(path).parent;
  return path.includes(".") ? path.slice(0, path.lastIndexOf(".")) : undefined;
}

/** Whether the path `inner` is `outer`, or a field inside it. */
function within(card, inner, outer) {
  if (inner === outer) return true;
  if (!inner.startsWith(`${outer}.`)) return false;
  const parent = parentOf(card, inner);
  return parent !== undefined && within(card, parent, outer);
}

function overlaps(one, other) {
  if (one.card !== other.card) return false;
  if (one.path === ANY) return true;
  return within(one.card, one.path, other.path) || within(one.card, other.path, one.path);
}

/** Where `at` is on the far side of an edge. In a copy, a field follows what holds it. */
function across(edge, at, near, far) {
  const isField = edge.isCopy && at.path.length > near.path.length;
  return isField ? { card: far.card, path: far.path + at.path.slice(near.path.length) } : far;
}

function isRouted(job, input, output) {
  const isRoute = ([from, to]) => from === input.index && to === output.index;
  return !job.routes || output === job.card || job.routes.some(isRoute);
}

// A step is one job's part of a path: {job, from, to, isCertain}. `to` is null where the job reads
// the column and does not pass it on.

export function* stepsDown(from) {
  const isKnown = from.path !== ANY;
  for (const job of from.card.readers) {
    let isPassed = false;
    for (const edge of job.edges) {
      for (const origin of edge.origins.filter((each) => overlaps(from, each))) {
        isPassed = true;
        const to = across(edge, from, origin, edge.to);
        yield { job, from: isKnown ? from : origin, to, isCertain: isKnown };
      }
    }
    if (!isPassed && job.reads.some((read) => overlaps(from, read))) {
      yield { job, from, to: null, isCertain: isKnown };
    }
    const holdsIt = ({ card, path }) => card === from.card && within(card, from.path, path);
    if (job.state === "complete" || job.withheld.some(holdsIt)) continue;
    for (const card of job.outputs.length ? job.outputs : [job.card]) {
      if (!isRouted(job, from.card, card)) continue;
      yield { job, from, to: { card, path: ANY }, isCertain: false };
    }
  }
}

function* stepsUp(to) {
  const isKnown = to.path !== ANY;
  for (const job of to.card.writers) {
    let isExplained = false;
    for (const edge of job.edges.filter((each) => overlaps(to, each.to))) {
      isExplained ||= edge.origins.length > 0 && within(to.card, to.path, edge.to.path);
      for (const origin of edge.origins) {
        const from = across(edge, to, edge.to, origin);
        yield { job, from, to: isKnown ? to : edge.to, isCertain: isKnown };
      }
    }
    if (job.state === "complete" || isExplained) continue;
    const inputs = job.inputs.filter((input) => isRouted(job, input, to.card));
    for (const card of inputs.length || job.card === to.card ? inputs : [job.card]) {
      yield { job, from: { card, path: ANY }, to, isCertain: false };
    }
  }
}

/** Every step from the starts in one direction. Past a step that is only possible, all are. */
function follow(starts, stepsFrom, end) {
  const steps = [];
  const seen = new Set();
  const queues = { certain: [...starts], possible: [] };
  for (const queue of [queues.certain, queues.possible]) {
    for (const at of queue) {
      const key = `${at.card.index} ${at.path}`;
      if (seen.has(key)) continue;
      seen.add(key);
      for (const step of stepsFrom(at)) {
        step.isCertain &&= queue === queues.certain;
        steps.push(step);
        if (!step[end]) continue;
        queues[step.isCertain ? "certain" : "possible"].push(listed(step[end], 2));
      }
    }
  }
  return steps;
}

/**
 * The column, cut to at most `levels` fields below one that its card lists. Without a limit, a
 * circle of projects that nest a ROW in itself would make ever longer paths.
 */
export function listed({ card, path }, levels = 0) {
  const chain = [];
  for (let each = path; each !== undefined; each = parentOf(card, each)) {
    chain.push(each);
    if (card.byPath.has(each)) break;
  }
  return { card, path: chain[Math.max(0, chain.length - 1 - levels)] };
}

/** The steps upstream and downstream of a column. */
export function traceColumn(card, path) {
  // The rows of a job's own card are the columns that it writes.
  const written = (card.job?.edges ?? []).map((edge) => edge.to).filter((to) => to.path === path);
  const starts = written.length ? written : [{ card, path }];
  const toOutputs = starts
    .filter((to) => to.card !== card)
    .map((to) => ({ job: card.job, from: { card, path }, to, isCertain: true }));
  return {
    up: follow(starts, stepsUp, "from"),
    down: [...toOutputs, ...follow(starts, stepsDown, "to")],
  };
}

/** The cards that the edges lead to from the starts, nearest first, each with its distance. */
export function distances(starts, neighbours) {
  const found = new Map(starts.map((card) => [card, 0]));
  for (const [card, distance] of found) {
    for (const next of neighbours(card)) if (!found.has(next)) found.set(next, distance + 1);
  }
  return found;
}

const exists = (edge) => edge.mark !== "removed";
export const before = (card) => card.ins.filter(exists).map((edge) => edge.from);
export const after = (card) => card.outs.filter(exists).map((edge) => edge.to);

export function cardsByOwner(cards) {
  const found = new Map();
  for (const card of cards) for (const owner of card.owners ?? []) addTo(found, owner, card);
  return found;
}
