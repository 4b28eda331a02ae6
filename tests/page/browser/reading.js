// Reads what the page shows for many selections in one call, which is far faster than one each.
({ what, addresses }) => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const number = (part) => Number(part.dataset.focus.split(" ")[1]);
  const cards = (selector) => all(`.card${selector} .head`).map(number);
  const rows = (selector) =>
    all(`.row${selector}`).map((row) => [number(row), row.dataset.focus.replace(/^row \d+ /, "")]);
  const open = (address) => {
    history.replaceState(null, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  };
  const readers = {
    lit: () =>
      addresses.map((address) => {
        open(address);
        return {
          certain: cards(".lit:not(.possible)"),
          possible: cards(".lit.possible"),
          rows: rows(".lit:not(.possible)"),
          possibleRows: rows(".lit.possible"),
          masked: rows(".lit.masked"),
        };
      }),
    findings() {
      for (const button of all("#panel .all")) button.click();
      const items = all("#panel a[href^='#finding=']").map((link) => ({
        section: link.closest("section").ariaLabel,
        item: link.textContent,
        address: link.getAttribute("href"),
      }));
      return items.map((item) => {
        open(item.address);
        const facts = all("#panel dt").map(({ textContent, nextSibling: value }) => {
          const chips = all(".chip", value).map((chip) => chip.textContent);
          return [textContent, chips.length ? chips : value.textContent];
        });
        const [name, message] = all("#panel :is(h2, .prose)").map((each) => each.textContent);
        const [selected] = cards(".selected");
        return { ...item, ...Object.fromEntries(facts), name, message, selected };
      });
    },
  };
  return readers[what]();
};
