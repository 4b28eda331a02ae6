// Links the page's data into objects, and finds a card's neighbours and a column's row.

import { addTo } from "./dom.js";

/** The path that stands for any column of a card. */
export const ANY = "";

/** Replaces each index in the data with its card, and gives each card its jobs and edges. */
export function connect(data) {
  const { cards, projects, findings = [], changes = [], markedEdges = [] } = data;
  cards.forEach((card, index) => {
    Object.assign(card, { index, readers: [], writers: [], ins: [], outs: [] });
    card.project = projects[card.project];
    card.byPath = new Map(card.columns.map((column) => [column.name, column]));
    markColumns(card);
  });
  const toRef = ([card, path]) => ({ card: cards[card], path });
  for (const job of data.jobs) connectJob(job, cards, toRef);
  for (const [from, to, mark] of markedEdges) {
    const edge = cards[from].outs.find((each) => each.to === cards[to]);
    // No data takes an edge that is removed, or one to a test.
    Object.assign(edge ?? addEdge(cards[from], cards[to]), { mark, isOnlyDrawn: !edge });
  }
  for (const entry of [...findings, ...changes]) {
    entry.card = cards[entry.card];
    entry.dataset = cards[entry.dataset];
    entry.project = projects[entry.project];
  }
  return {
    ...data,
    findings,
    changes,
    holdings: data.holdings.map((each) => ({ ...toRef(each), ...each[2] })),
    flows: data.flows.map(([from, to, isMasked, isCertain]) => {
      return { from: toRef(from), to: toRef(to), isMasked, isCertain };
    }),
    byId: new Map(cards.map((card) => [card.id, card])),
  };
}

function addEdge(from, to) {
  const edge = { from, to };
  from.outs.push(edge);
  to.ins.push(edge);
  return edge;
}

function connectJob(job, cards, toRef) {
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
}

/** Marks the columns that a change adds or changes, and gives a row to those that it removes. */
function markColumns(card) {
  const changed = new Map(Object.entries(card.changedColumns ?? {}));
  for (const [name, change] of changed) {
    const isOnItsOwn = changed.get(parentOf(card, name))?.mark !== change.mark;
    if (change.mark === "removed" && isOnItsOwn && !card.byPath.has(name)) {
      card.columns.push({ name, isMissing: true });
      card.byPath.set(name, card.columns.at(-1));
    }
    Object.assign(card.byPath.get(name) ?? {}, { marks: [change.mark], change });
  }
}

/** What holds a field. A dot does not tell, since `a.b` may be a column. */
function parentOf(card, path) {
  if (card.byPath.has(path)) return card.byPath.get(path).parent;
  return path.includes(".") ? path.slice(0, path.lastIndexOf(".")) : undefined;
}

/** The column, cut to at most `levels` fields below one that its card lists. */
export function listed({ card, path }, levels = 0) {
  const chain = [];
  for (let each = path; each !== undefined; each = parentOf(card, each)) {
    chain.push(each);
    if (card.byPath.has(each)) break;
  }
  return { card, path: chain[Math.max(0, chain.length - 1 - levels)] };
}

/** The cards that the edges lead to from the starts, nearest first, each with its distance. */
export function distances(starts, neighbours) {
  const found = new Map(starts.map((card) => [card, 0]));
  for (const [card, distance] of found) {
    for (const next of neighbours(card)) if (!found.has(next)) found.set(next, distance + 1);
  }
  return found;
}

const exists = (edge) => !edge.isOnlyDrawn;
export const before = (card) => card.ins.filter(exists).map((edge) => edge.from);
export const after = (card) => card.outs.filter(exists).map((edge) => edge.to);

/** What gives a card to each kind of group: an owner, a tag or a class. */
export const GROUPS = {
  owner: (card) => card.owners ?? [],
  tag: (card) => card.tags ?? [],
  level: (card) => [...card.columns, card.unlisted].flatMap((column) => column?.level ?? []),
};

/** The cards of each owner, tag or class. */
export function cardsBy(kind, cards) {
  const found = new Map();
  for (const card of cards)
    for (const name of new Set(GROUPS[kind](card))) addTo(found, name, card);
  return found;
}

/** The findings that concern a column of a dataset. */
export function findingsOfColumn({ findings }, card, path) {
  return findings.filter(({ dataset, columns }) => dataset === card && columns?.includes(path));
}
