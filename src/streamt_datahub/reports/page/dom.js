// Makes elements. Text is only ever added as text nodes, so no name is read as markup.

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** An element such as `button.row.lit`. An attribute whose value is a function is a listener. */
export function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isSvg = ["svg", "path", "use"].includes(tag);
  const made = isSvg ? document.createElementNS(SVG, tag) : document.createElement(tag);
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== undefined) made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) made.append(child);
  return made;
}

export function icon(name) {
  return element("svg", { "aria-hidden": true }, element("use", { href: `#icon-${name}` }));
}

export const cardIcon = (card) => element(`span.icon.${card.kind}`, {}, icon(card.kind));

/** A name that wraps after a dot or, if need be, after an underscore, so that it is never cut. */
export function wrappable(name) {
  const withBreaks = (part) => part.split(/(?<=_)/).flatMap((each) => [each, element("wbr")]);
  return name.split(/(?<=[./:,])(?! )/).map((part) => element("span.part", {}, withBreaks(part)));
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export const classTone = (column) => (column.isMasked ? "masked" : "protected");

/** A column's class, in words as well as in colour. */
export function classBadge({ level, isProtected, isMasked, isPossible } = {}) {
  if (!level) return null;
  const name = level.replace("_", " ");
  if (isMasked) return element("span.badge.masked", { title: `${name}, masked` }, "masked");
  const tone = `${isProtected ? "protected" : ""}.${isPossible ? "possible" : ""}`;
  return element(`span.badge.${tone}`, {}, isPossible ? `may be ${name}` : name);
}

/** The class that gives a mark its colour. */
export const markTone = (mark) => mark.replace(" ", "-");

/** The findings of a card, and what a change did to a card or a column. */
export function markBadges({ marks = [] }) {
  // `sensitive` alone would be taken for a class.
  const text = (mark) => (mark === "sensitive" ? "sensitive data" : mark);
  return marks.map((mark) => element(`span.badge.${markTone(mark)}`, {}, text(mark)));
}

/** Adds a value to the list that a Map holds under the key. */
export function addTo(lists, key, value) {
  if (lists.has(key)) lists.get(key).push(value);
  else lists.set(key, [value]);
}
