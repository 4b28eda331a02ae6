// The parts that the panel is made of.

import { addressOf } from "./address.js";
import { cardIcon, element, markBadges, wrappable } from "./dom.js";

const FIRST_ITEMS = 12;

/** A link that selects the target. The panel handles its click. */
export function link(target, className, ...children) {
  return element(`a.${className}`, { href: addressOf(target) }, children);
}

export function heading(above, name, ...rest) {
  return [element("p.above", {}, above), element("h2", {}, wrappable(name)), ...rest];
}

export const prose = (text) => text && element("p.prose", {}, text.trim());
export const caution = (text) => text && element("p.caution", {}, text);
export const quiet = (text) => text && element("p.quiet", {}, text);
export const inCode = (text) => text && element("code", {}, wrappable(text));
export const capitalized = (text) => text[0].toUpperCase() + text.slice(1);
export const groupChip = (kind) => (name) => link({ group: { kind, name } }, "chip", name);
export const projectChip = (project) => project && link({ project }, "chip", project.name);
export const notes = (graph) => graph.notes.map(caution);

/** A name, with a line beneath it for each further argument. */
export function label(name, ...lines) {
  const below = lines.filter(Boolean).map((line) => element("small", {}, line));
  return element("span", {}, element("b", {}, wrappable(name)), below);
}

export function cardItem(card) {
  return link({ card }, "item", cardIcon(card), label(card.name, card.label), markBadges(card));
}

/** A titled list. A long one shows its start, and a button for the rest. */
export function section(title, values, makeItem, whenEmpty, first = FIRST_ITEMS) {
  if (!values.length && !whenEmpty) return null;
  const items = (some) => some.map((value) => element("li", {}, makeItem(value)));
  const list = element("ul", {}, items(values.slice(0, first)));
  const showAll = ({ currentTarget }) => {
    for (const item of items(values.slice(first))) list.append(item);
    list.children[first].querySelector("a")?.focus();
    list.parentElement.classList.add("whole");
    currentTarget.remove();
  };
  return element(
    "section",
    { "aria-label": title },
    element("h3", {}, title, element("span", {}, values.length.toLocaleString("en"))),
    values.length ? list : quiet(whenEmpty),
    values.length > first && element("button.all", { click: showAll }, "Show all"),
  );
}

export function facts(pairs) {
  const filled = pairs.filter(([, value]) => value && value.length !== 0);
  const rows = filled.map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  return element("dl", {}, rows);
}
