// Fills the panel with the details of the selection, or with an overview.

import { addTo, cardIcon, classBadge, counted, element, markBadges, wrappable } from "./dom.js";
import { ANY, after, before, cardsByOwner, listed } from "./lineage.js";

const FIRST_ITEMS = 12;
const FIRST_COLUMNS = 60;
const STATES = {
  partial: "Only some of its columns are known, so other paths through it are dashed.",
  unknown: "What it does with columns is not known, so every path through it is dashed.",
};

/** `link(target, className, ...children)` makes a link that selects the target. */
export function panelContent(graph, scene, link) {
  const { card, column, owner, project, classified } = scene.selection;
  const items = itemMakers(link);
  if (column !== undefined) return [columnDetails(scene, graph, link, items), notes(graph)];
  if (card) return cardDetails(card, graph, link, items);
  if (owner || project) {
    const cards = graph.cards.filter((c) => c.project === project || c.owners?.includes(owner));
    return [
      heading(owner ? "Owner" : "Project", owner ?? project.name),
      prose(project?.description),
      section(owner ? "Owns" : "Holds", cards, items.card),
    ];
  }
  if (classified) return [classifiedDetails(scene, items), notes(graph)];
  return graph.findings ? reviewDetails(graph, link, items) : overview(graph, link, items);
}

function itemMakers(link) {
  const label = (name, below) =>
    element("span", {}, element("b", {}, wrappable(name)), below && element("small", {}, below));
  return {
    label,
    card: (card) =>
      link({ card }, "item", cardIcon(card), label(card.name, card.label), markBadges(card)),
    /** A column on a path. `words` says what happens to it there. */
    stop: ({ card, path, words }) => {
      const column = card.byPath.get(path);
      const target = column ? { card, column: path } : { card };
      const below = [column && element("code", {}, wrappable(path)), column && words && " ", words];
      return link(target, "item", cardIcon(card), label(card.name, below), classBadge(column));
    },
  };
}

function heading(above, name, ...rest) {
  return [element("p.above", {}, above), element("h2", {}, wrappable(name)), ...rest];
}

const prose = (text) => text && element("p.prose", {}, text.trim());
const caution = (text) => text && element("p.caution", {}, text);

/** A titled list. A long one shows its start, and a button for the rest. */
function section(title, values, makeItem, whenEmpty, first = FIRST_ITEMS) {
  if (!values.length && !whenEmpty) return null;
  const items = (some) => some.map((value) => element("li", {}, makeItem(value)));
  const list = element("ul", {}, items(values.slice(0, first)));
  const showAll = ({ currentTarget }) => {
    for (const item of items(values.slice(first))) list.append(item);
    list.children[first].querySelector("a")?.focus();
    currentTarget.remove();
  };
  return element(
    "section",
    { "aria-label": title },
    element("h3", {}, title, element("span", {}, values.length.toLocaleString("en"))),
    values.length ? list : element("p.quiet", {}, whenEmpty),
    values.length > first && element("button.all", { click: showAll }, "Show all"),
  );
}

function facts(pairs) {
  const filled = pairs.filter(([, value]) => value && value.length !== 0);
  const rows = filled.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, rows);
}

function overview(graph, link, items) {
  const owners = [...cardsByOwner(graph.cards)].sort(([one], [other]) => (one < other ? -1 : 1));
  const kinds = ["source", "model", "sink", "table", "exposure"];
  const counts = (cards) =>
    kinds
      .map((kind) => [cards.filter((card) => card.kind === kind).length, kind])
      .filter(([count]) => count)
      .map(([count, kind]) => counted(count, kind))
      .join(", ");
  const projectItem = (project) => {
    const cards = graph.cards.filter((card) => card.project === project);
    return link({ project }, "item", items.label(project.name, counts(cards)));
  };
  const keys = [
    ["/", "Search"],
    ["Tab, arrows", "Move between cards"],
    ["+ − 0", "Zoom in, zoom out, fit"],
    ["Esc", "Back to this overview"],
  ];
  return [
    heading("Overview", "Follow a column"),
    prose("Click a card to open it. Then click a column to see where it comes from and goes."),
    notes(graph),
    section("Projects", graph.projects, projectItem),
    section("Owners", owners, ([owner, cards]) =>
      link({ owner }, "item", items.label(owner, counts(cards))),
    ),
    element("section.keys", {}, element("h3", {}, "Keys"), facts(keys)),
  ];
}

const notes = (graph) => (graph.notes ?? []).map(caution);

function reviewDetails(graph, link, items) {
  const findingItem = ({ card, at, text, name = card.name }) => {
    const target = at?.card.byPath.has(at.path) ? { card: at.card, column: at.path } : { card };
    return link(target, "item.finding", cardIcon(card), items.label(name, text ?? card.label));
  };
  const byMark = new Map();
  for (const finding of graph.findings) addTo(byMark, finding.mark, finding);
  return [
    heading("This change", graph.verdict),
    facts([["Tell", graph.notify.map((owner) => ownerChip(owner, link))]]),
    [...byMark].map(([mark, findings]) => section(capitalized(mark), findings, findingItem)),
    notes(graph),
  ];
}

const capitalized = (text) => text[0].toUpperCase() + text.slice(1);
const ownerChip = (owner, link) => link({ owner }, "chip", owner);

function cardDetails(card, { findings = [] }, link, items) {
  const { job, project } = card;
  const holders = new Set(card.columns.map((column) => column.parent));
  const columnItem = (column) => {
    // The fields of a ROW follow it in the list.
    const type = holders.has(column.name) ? column.type?.split("<")[0] : column.type;
    const below = [type, column.description].filter(Boolean).join(" · ");
    const badges = [markBadges(column), classBadge(column)];
    return link({ card, column: column.name }, "item", items.label(column.name, below), badges);
  };
  const testItem = ({ name, kind, columns }) =>
    element("div.item", {}, items.label(columns ? `${kind}: ${columns.join(", ")}` : kind, name));
  const [urns, others] = [true, false].map((isUrn) =>
    card.facts.filter(([name]) => name.endsWith("URN") === isUrn),
  );
  const inCode = ([name, value]) => [name, element("code", {}, wrappable(value))];
  const outside = { href: card.url, target: "_blank", rel: "noopener noreferrer" };
  return [
    heading(card.label, card.name, card.marks && element("p.marks", {}, markBadges(card))),
    findings.map((each) => each.card === card && each.text && caution(capitalized(each.text))),
    prose(card.description),
    facts([
      ["Project", link({ project }, "chip", project.name)],
      ["Owners", card.owners?.map((owner) => ownerChip(owner, link))],
      ["Tags", card.tags?.map((tag) => element("span.chip", {}, tag))],
      ...others.map(inCode),
      ["Link", /^https?:\/\//i.test(card.url ?? "") && element("a", outside, wrappable(card.url))],
    ]),
    caution(job && STATES[job.state]),
    job?.cause && element("p.quiet", {}, `The cause: ${job.cause}`),
    section("Columns", card.columns, columnItem, "", FIRST_COLUMNS),
    card.isOpen && element("p.quiet", {}, "It may have columns that are not listed."),
    card.unlisted && facts([["Not listed", classBadge(card.unlisted)]]),
    section("Tests", card.tests ?? [], testItem),
    section("Reads", before(card), items.card),
    section("Read by", after(card), items.card),
    element("section.urns", {}, facts(urns.map(inCode))),
  ];
}

function columnDetails({ selection, trace }, { findings = [] }, link, items) {
  const { card, column: path } = selection;
  const column = card.byPath.get(path) ?? {};
  const [up, down] = [stops(trace.up, "from"), stops(trace.down, "to")];
  const back = link({ card }, "", card.name);
  const isUncertain = [...trace.up, ...trace.down].some((step) => !step.isCertain);
  const about = findings.filter(({ at }) => at?.card === card && at.path === path);
  const whenFirst = card.writers.length ? "No input column." : "Nothing here writes it.";
  return [
    heading(["Column of ", back], path),
    prose(column.description),
    facts([
      ["Type", !column.isMissing && element("code", {}, wrappable(column.type ?? "not known"))],
      ["Class", column.isMasked ? [column.level, " ", classBadge(column)] : classBadge(column)],
      ["Change", markBadges(column)],
      ["Old type", column.oldType && element("code", {}, wrappable(column.oldType))],
    ]),
    about.map((finding) => caution(capitalized(finding.text))),
    caution(column.isMissing && !about.length && `${card.name} does not have this column.`),
    section("Comes from", up, items.stop, whenFirst),
    section("Goes to", down, items.stop, "Nothing here reads it."),
    isUncertain &&
      element("p.quiet", {}, "A path is possible past a job whose columns are not fully known."),
  ];
}

function possibly(path, isCertain) {
  if (path === ANY) return isCertain ? "in a column that is not listed" : "possibly, in any column";
  return isCertain ? "" : "possibly";
}

/** Each column that the steps reach, once, nearest first and the certain before the possible. */
function stops(steps, end) {
  const found = new Map();
  for (const step of [...steps].sort((one, other) => other.isCertain - one.isCertain)) {
    const { card, path } = step[end] ? listed(step[end]) : { card: step.job.card, path: ANY };
    const reads = `${step.isCertain ? "reads" : "may read"} it, which may change its rows`;
    const words = step[end] ? possibly(path, step.isCertain) : reads;
    const key = `${card.index} ${path} ${!step[end]}`;
    if (!found.has(key)) found.set(key, { card, path, words });
  }
  return [...found.values()];
}

function classifiedDetails({ lit, links }, items) {
  const unmasked = [...links.values()].filter(({ tone }) => tone === "protected");
  const reached = new Set(unmasked.map(({ to }) => to.card));
  const groups = { leaves: [], masked: [], inside: [] };
  for (const [card, rows] of lit) {
    for (const [path, isCertain] of rows) {
      const column = card.byPath.get(path) ?? card.unlisted;
      const isMasked = column?.level ? column.isMasked : !reached.has(card);
      const isEnd = ["table", "sink", "exposure"].includes(card.kind);
      const words = possibly(path, isCertain);
      groups[isMasked ? "masked" : isEnd ? "leaves" : "inside"].push({ card, path, words });
    }
  }
  if (!lit.size) {
    const text = "No column here is declared confidential, sensitive or highly sensitive.";
    return [heading("Classified data", "None is known"), prose(text)];
  }
  return [
    heading("Classified data", "Where it flows"),
    prose("Columns that are confidential or above, as declared or inherited."),
    section("Unmasked in tables, sinks and exposures", groups.leaves, items.stop, "None."),
    section("Unmasked in topics", groups.inside, items.stop),
    section("Masked", groups.masked, items.stop),
  ];
}
