// Finds cards, columns, owners, tags, classes and projects as one types.

import { byId, cardIcon, classBadge, element, wrappable } from "./dom.js";
import { cardsBy } from "./lineage.js";
import { GROUP_TITLES } from "./panel.js";

const MOST_RESULTS = 30;

/** Ignores case and accents. */
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/**
 * Each entry is found by its `names`, and by its `fullNames` only as a whole. Further words of a
 * query may be in its `context`. Of equal matches, the earlier entry comes first.
 */
function entriesOf({ cards, projects }) {
  const entry = (target, title, below, { names = [], fullNames = [], context = "" } = {}) => ({
    target,
    title,
    below,
    names: [title, ...names].map(folded),
    fullNames: [title, ...fullNames].map(folded),
    context: folded(context),
  });
  const line = (card, ...parts) =>
    [...parts, ...(projects.length > 1 ? [card.project.name] : [])].join(" · ");
  // A table often has the name of the model that it is filled from.
  const ordered = [...cards].sort(
    (one, other) => (one.kind === "table") - (other.kind === "table"),
  );
  return [
    ...ordered.map((card) => {
      const { name, id, aliases: names = [] } = card;
      const below = line(card, card.label, ...names);
      return entry({ card }, name, below, { names, fullNames: [id], context: below });
    }),
    ...Object.entries(GROUP_TITLES).flatMap(([kind, title]) =>
      [...cardsBy(kind, cards).keys()].map((name) =>
        entry({ group: { kind, name } }, name, title, { names: [name.replace("_", " ")] }),
      ),
    ),
    ...projects.map((project) => entry({ project }, project.name, "Project")),
    ...ordered.flatMap((card) =>
      card.columns.map(({ name }) => {
        const below = line(card, `Column of ${card.name}`);
        const fullNames = [card.name, card.id].map((holder) => `${holder}.${name}`);
        return entry({ card, column: name }, name, below, { fullNames, context: fullNames[1] });
      }),
    ),
  ];
}

/** The entries that match: the exact name first, then another name, its start, a part, a context. */
function matches(entries, query) {
  const words = query.split(/\s+/);
  const ranks = [[], [], [], [], []];
  for (const entry of entries) {
    const { names, fullNames, context } = entry;
    const isNamed = (word) => names.some((name) => name.includes(word));
    if (fullNames.includes(query)) ranks[0].push(entry);
    else if (names.includes(query)) ranks[1].push(entry);
    else if (names.some((name) => name.startsWith(query))) ranks[2].push(entry);
    else if (isNamed(query)) ranks[3].push(entry);
    else if (words.length > 1 ? words.some(isNamed) : query.includes(".")) {
      if (words.every((word) => isNamed(word) || context.includes(word))) ranks[4].push(entry);
    }
  }
  return ranks.flat();
}

export function startSearch(graph, select) {
  const [input, list] = [byId("search"), byId("results")];
  let entries;
  let results = [];
  let active = 0;

  function setOpen(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
    if (!isOpen) input.removeAttribute("aria-activedescendant");
  }

  function activate(index) {
    list.children[active]?.setAttribute("aria-selected", false);
    active = (index + results.length) % results.length;
    list.children[active].setAttribute("aria-selected", true);
    list.children[active].scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", `result-${active}`);
  }

  function choose({ target }) {
    input.value = "";
    input.blur();
    select(target);
  }

  function option(entry, index) {
    const { card, column } = entry.target;
    return element(
      "div.item",
      { id: `result-${index}`, role: "option", "aria-selected": false, click: () => choose(entry) },
      card && cardIcon(card),
      element(
        "span",
        {},
        element("b", {}, wrappable(entry.title)),
        element("small", {}, entry.below),
      ),
      classBadge(card?.byPath.get(column)),
    );
  }

  function update() {
    const query = folded(input.value.trim());
    entries ??= entriesOf(graph);
    const found = query ? matches(entries, query) : [];
    results = found.slice(0, MOST_RESULTS);
    const rest = found.length - results.length;
    const more =
      rest > 0 && `${rest.toLocaleString("en")} more. Add a word, such as a model's name.`;
    const note = found.length ? more : "Nothing has that name.";
    list.replaceChildren(...results.map(option), note ? element("p.quiet", {}, note) : "");
    setOpen(query !== "");
    active = 0;
    if (results.length) activate(0);
  }

  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.addEventListener("blur", () => setOpen(false));
  // A press on a result must not take the focus, which would close the list before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") {
      input.value = "";
      input.blur();
    } else if (step && results.length) activate(active + step);
    else if (event.key === "Enter" && results.length) choose(results[active]);
    else return;
    event.preventDefault();
  });
}
