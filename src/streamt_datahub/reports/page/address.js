// Writes a selection into the page's address, and reads it back.

import { cardsBy, GROUPS } from "./lineage.js";

const addressQuery = () => new URLSearchParams(location.hash.slice(1));

/** The switch for classified data stays as it is, unless the selection sets it. */
export function addressOf(selection) {
  const { card, column, finding, project, group } = selection;
  const { classified = addressQuery().has("classified") } = selection;
  const pairs = [
    ["node", card?.id],
    ["column", column],
    ["finding", finding?.id],
    ["project", project?.name],
    [group?.kind, group?.name],
    ["classified", classified ? "1" : undefined],
  ];
  const query = new URLSearchParams(pairs.filter(([, value]) => value !== undefined));
  return `#${String(query).replaceAll("%2F", "/")}`;
}

/** A link may be older than the page, so `lost` says what it asks for and the page lacks. */
export function selectionInAddress(graph) {
  const query = addressQuery();
  return { ...namedIn(query, graph), classified: query.has("classified") };
}

function namedIn(query, { byId, findings, projects, cards }) {
  const orLost = (found, noun, name) => found ?? { lost: `This page has no ${noun} ${name}.` };
  const [id, column, findingId, name] = ["node", "column", "finding", "project"].map((key) =>
    query.get(key),
  );
  if (id !== null) {
    const card = byId.get(id);
    if (!card || column === null) return orLost(card && { card }, "card named", id);
    if (card.byPath.has(column)) return { card, column };
    return { card, lost: `${card.name} is not known to have a column named ${column}.` };
  }
  if (findingId !== null) {
    const finding = findings.find((each) => each.id === findingId);
    return orLost(finding && { finding }, "finding", findingId);
  }
  if (name !== null) {
    const project = projects.find((each) => each.name === name);
    return orLost(project && { project }, "project named", name);
  }
  const kind = Object.keys(GROUPS).find((each) => query.has(each));
  if (!kind) return {};
  const group = { kind, name: query.get(kind) };
  return orLost(cardsBy(kind, cards).has(group.name) ? { group } : null, "card of", group.name);
}
