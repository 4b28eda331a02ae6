// Lists findings and changes in the panel, and shows one finding in full.

import { addTo, cardIcon, element, markBadges, wrappable } from "./dom.js";
import {
  capitalized,
  cardItem,
  facts,
  groupChip,
  heading,
  inCode,
  label,
  link,
  notes,
  projectChip,
  prose,
  section,
} from "./widgets.js";

// By mark. A `check` has errors and warnings, and every warning of a `diff` is new.
const TITLES = {
  breaks: "Breaks",
  "not checked": "Not checked",
  sensitive: "Sensitive data",
  "may break": "May break",
  error: "Errors",
  warning: "Warnings",
  accepted: "Accepted",
  ignored: "Ignored",
  added: "Added",
  removed: "Removed",
  changed: "Changed",
};

function sectionsByMark({ verdict }, entries, makeItem) {
  const byMark = new Map(Object.keys(TITLES).map((mark) => [mark, []]));
  for (const entry of entries) addTo(byMark, entry.mark, entry);
  const title = (mark) => (verdict && mark === "warning" ? "New warnings" : TITLES[mark]);
  return [...byMark].map(([mark, some]) => section(title(mark), some, makeItem));
}

function findingItem(finding) {
  const { card, name, message, owners = [], file, reason } = finding;
  const where = [owners.join(", "), file].filter(Boolean).join(" · ");
  const lines = [capitalized(message), reason && `Reason: ${reason}`, where];
  return link({ finding }, "item.finding", card && cardIcon(card), label(name, ...lines));
}

function changeItem({ card, project, name, text }) {
  const content = [card && cardIcon(card), label(name, ...text.map(capitalized), project?.name)];
  if (!card && !project) return element("div.item.finding", {}, content);
  return link(card ? { card } : { project }, "item.finding", content);
}

export const findingSections = (graph, findings) => sectionsByMark(graph, findings, findingItem);

export function reviewDetails(graph) {
  return [
    heading("This change", graph.verdict),
    findingSections(graph, graph.findings),
    graph.notify.length > 0 &&
      element("section", {}, facts([["Tell", graph.notify.map(groupChip("owner"))]])),
    sectionsByMark(graph, graph.changes, changeItem),
    notes(graph),
  ];
}

export function findingDetails(finding) {
  const { card, dataset, columns = [], owners = [] } = finding;
  const columnChip = (column) =>
    dataset?.byPath.has(column)
      ? link({ card: dataset, column }, "chip", wrappable(column))
      : element("span.chip", {}, wrappable(column));
  return [
    heading(
      [link({}, "", "All findings"), " ", markBadges({ marks: [finding.mark] })],
      finding.name,
    ),
    prose(capitalized(finding.message)),
    facts([
      ["Fix", finding.fix && capitalized(finding.fix)],
      ["Reason", finding.reason],
      ["Owners", owners.map(groupChip("owner"))],
      ["Project", projectChip(finding.project)],
      ["File", inCode(finding.file)],
      ["Columns", columns.map(columnChip)],
      ["Rule", inCode(finding.rule)],
    ]),
    section("Concerns", [...new Set([dataset, card])].filter(Boolean), cardItem),
    element("section.urns", {}, facts([["ID", inCode(finding.id)]])),
  ];
}
