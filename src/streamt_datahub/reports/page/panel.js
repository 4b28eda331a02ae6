// Fills the panel with the details of the selection, or with an overview.

import { cardIcon, classBadge, counted, element, markBadges, wrappable } from "./dom.js";
import { findingDetails, findingSections, reviewDetails } from "./findings.js";
import { ANY, after, before, cardsBy, findingsOfColumn, listed } from "./lineage.js";
import {
  capitalized,
  cardItem,
  caution,
  facts,
  groupChip,
  heading,
  inCode,
  label,
  link,
  notes,
  projectChip,
  prose,
  quiet,
  section,
} from "./widgets.js";

const FIRST_COLUMNS = 60;
const STATES = {
  partial: "Only some of its columns are known, so other paths through it are dashed.",
  unknown: "What it does with columns is not known, so every path through it is dashed.",
};
const NO_DESTINATION = "Where this sink writes is not known.";
const DOUBTS = {
  "open-columns": "its columns are not fully known",
  rows: "filters, joins or groups by it, which may change every row",
};
export const GROUP_TITLES = { owner: "Owner", tag: "Tag", level: "Class" };

export function panelContent(graph, scene) {
  const { card, column, finding, group, project, classified } = scene.selection;
  if (finding) return findingDetails(finding);
  if (column !== undefined) return [columnDetails(scene, graph), notes(graph)];
  if (card) return cardDetails(card, graph);
  if (group || project) return groupDetails(scene, graph);
  if (classified) return [classifiedDetails(graph), notes(graph)];
  return graph.verdict ? reviewDetails(graph) : overview(graph);
}

/** A column on a path. `words` says what happens to it there. */
function stopItem({ card, path, words }) {
  const column = card.byPath.get(path);
  const target = column ? { card, column: path } : { card };
  const below = [column && inCode(path), column && words && " ", words];
  return link(target, "item", cardIcon(card), label(card.name, below), classBadge(column));
}

function overview(graph) {
  const owners = [...cardsBy("owner", graph.cards)].sort(([a], [b]) => (a < b ? -1 : 1));
  const kinds = ["source", "model", "sink", "table", "exposure"];
  const counts = (cards) =>
    kinds
      .map((kind) => [cards.filter((card) => card.kind === kind).length, kind])
      .filter(([count]) => count)
      .map(([count, kind]) => counted(count, kind))
      .join(", ");
  const projectItem = (project) => {
    const cards = graph.cards.filter((card) => card.project === project);
    return link({ project }, "item", label(project.name, counts(cards)));
  };
  const keys = [
    ["/", "Search"],
    ["G, D", "Go to the graph, or to the details"],
    ["Tab, arrows", "Move between cards"],
    ["+ − 0", "Zoom in, zoom out, fit"],
    ["Esc", "Back to this overview"],
  ];
  return [
    heading("Overview", "Follow a column"),
    prose("Click a card to open it. Then click a column to see where it comes from and goes."),
    notes(graph),
    findingSections(graph, graph.findings),
    section("Projects", graph.projects, projectItem),
    section("Owners", owners, ([name, cards]) =>
      link({ group: { kind: "owner", name } }, "item", label(name, counts(cards))),
    ),
    element("section.keys", {}, element("h3", {}, "Keys"), facts(keys)),
  ];
}

function groupDetails({ selection, subjects }, graph) {
  const { group, project } = selection;
  const isOwn = (each) =>
    project
      ? each.project === project
      : group.kind === "owner" && each.owners?.includes(group.name);
  const cards = project ? graph.cards.filter(isOwn) : subjects;
  const changes = graph.changes.filter((each) => project && isOwn(each) && !each.card);
  return [
    heading(project ? "Project" : GROUP_TITLES[group.kind], (project ?? group).name),
    prose(project?.description),
    changes.flatMap((each) => each.text.map(capitalized).map(caution)),
    findingSections(graph, graph.findings.filter(isOwn)),
    section(project ? "Holds" : group.kind === "owner" ? "Owns" : "Found in", cards, cardItem),
  ];
}

const lacksDestination = ({ kind, job }) => kind === "sink" && job && !job.outputs.length;

function cardDetails(card, graph) {
  const { job, project } = card;
  const holders = new Set(card.columns.map((column) => column.parent));
  const columnItem = (column) => {
    // The fields of a ROW follow it in the list.
    const type = holders.has(column.name) ? column.type?.split("<")[0] : column.type;
    const below = [type, column.description].filter(Boolean).join(" · ");
    const badges = [markBadges(column), classBadge(column)];
    return link({ card, column: column.name }, "item", label(column.name, below), badges);
  };
  const testItem = ({ name, kind, columns }) =>
    element("div.item", {}, label(columns ? `${kind}: ${columns.join(", ")}` : kind, name));
  const [urns, others] = [true, false].map((isUrn) =>
    (card.facts ?? [])
      .filter(([name]) => name.endsWith("URN") === isUrn)
      .map(([name, value]) => [name, inCode(value)]),
  );
  const outside = { href: card.url, target: "_blank", rel: "noopener noreferrer" };
  const changes = graph.changes.filter((each) => each.card === card);
  const findings = graph.findings.filter((each) => [each.card, each.dataset].includes(card));
  return [
    heading(card.label, card.name, card.marks && element("p.marks", {}, markBadges(card))),
    changes.flatMap((each) => each.text.map(capitalized).map(caution)),
    prose(card.description),
    facts([
      ["Project", projectChip(project)],
      ["Owners", card.owners?.map(groupChip("owner"))],
      ["Tags", card.tags?.map(groupChip("tag"))],
      ...others,
      ["Link", /^https?:\/\//i.test(card.url ?? "") && element("a", outside, wrappable(card.url))],
    ]),
    caution(lacksDestination(card) && NO_DESTINATION),
    caution(job && STATES[job.state]),
    quiet(job?.cause && `The cause: ${job.cause}`),
    findingSections(graph, findings),
    section("Columns", card.columns, columnItem, "", FIRST_COLUMNS),
    quiet(card.isOpen && "It may have columns that are not listed."),
    card.unlisted && facts([["Not listed", classBadge(card.unlisted)]]),
    section("Tests", card.tests ?? [], testItem),
    section("Reads", before(card), cardItem),
    section("Read by", after(card), cardItem),
    element("section.urns", {}, facts(urns)),
  ];
}

function columnDetails({ selection, trace }, graph) {
  const { card, column: path } = selection;
  const column = card.byPath.get(path);
  const whenFirst = card.writers.length ? "No input column." : "Nothing here writes it.";
  const whenLast = lacksDestination(card) ? NO_DESTINATION : "Nothing here reads it.";
  const absence = column.isMissing ? "does not have" : column.isUnlisted && "is not known to have";
  return [
    heading(["Column of ", link({ card }, "", card.name)], path),
    prose(column.description),
    facts([
      ["Type", !column.isMissing && inCode(column.type ?? "not known")],
      ["Class", column.isMasked ? [column.level, " ", classBadge(column)] : classBadge(column)],
      ["Change", markBadges(column)],
      ["Before", inCode(column.change?.old)],
      ["Now", inCode(column.change?.new)],
    ]),
    caution(absence && `${card.name} ${absence} this column.`),
    findingSections(graph, findingsOfColumn(graph, card, path)),
    section("Comes from", stops(trace.up, "from", card), stopItem, whenFirst),
    section("Goes to", stops(trace.down, "to", card), stopItem, whenLast),
  ];
}

/** Each column on one side, once, and then each card that is only possibly on that side. */
function stops({ steps, doubts, beyond }, end, start) {
  const reasons = new Map(doubts.map(({ job, reason }) => [job.card, DOUBTS[reason]]));
  const found = new Map();
  for (const step of steps.filter((each) => each[end] || end === "to")) {
    const { card, path } = step[end] ? listed(step[end]) : { card: step.job.card, path: ANY };
    let words = step[end] ? "" : (reasons.get(card) ?? "reads it");
    if (step[end] && lacksDestination(card)) words = "to a place that is not known";
    found.set(`${card.index} ${path}`, { card, path, words });
  }
  const certain = new Set([start, ...[...found.values()].map(({ card }) => card)]);
  const possible = [...beyond.keys()].filter((card) => !certain.has(card));
  const why = (card) => (reasons.has(card) ? `possibly: ${reasons.get(card)}` : "possibly");
  return [...found.values(), ...possible.map((card) => ({ card, path: ANY, words: why(card) }))];
}

function classifiedDetails(graph) {
  const { holdings } = graph;
  // The data that such a class was meant for is not followed, so the map may lack it.
  const unattached = graph.findings.filter(({ rule }) => rule === "unattached-class");
  if (!holdings.length) {
    const text = "No column here is known to be confidential, sensitive or highly sensitive.";
    const title = heading("Classified data", "None is known");
    return [title, prose(text), findingSections(graph, unattached)];
  }
  const groups = { leaves: [], masked: [], inside: [] };
  for (const { card, path, isMasked, isPossible } of holdings) {
    const isEnd = ["table", "sink", "exposure", "test"].includes(card.kind);
    const words = [isPossible && "possibly", path === ANY && "in any column"];
    const stop = { card, path, words: words.filter(Boolean).join(", ") };
    groups[isMasked ? "masked" : isEnd ? "leaves" : "inside"].push(stop);
  }
  return [
    heading("Classified data", "Where it flows"),
    prose("Columns that are confidential or above, as declared or inherited."),
    findingSections(graph, unattached),
    section("Unmasked in tables, sinks and exposures", groups.leaves, stopItem, "None."),
    section("Unmasked in topics", groups.inside, stopItem),
    section("Masked", groups.masked, stopItem),
  ];
}
