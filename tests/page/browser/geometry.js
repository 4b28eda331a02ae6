// What is wrong with the drawing, as the browser has laid it out.
() => {
  const problems = [];
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (each) => each.getBoundingClientRect();
  const overlap = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const holds = (outer, inner) =>
    inner.left > outer.left - 1 && inner.right < outer.right + 1 &&
    inner.top > outer.top - 1 && inner.bottom < outer.bottom + 1;
  const name = (each) => each.ariaLabel ?? each.textContent;
  for (const group of [all(".card, .project button"), all(".project")]) {
    group.forEach((one, index) => {
      for (const other of group.slice(index + 1)) {
        if (overlap(box(one), box(other))) problems.push(`${name(one)} overlaps ${name(other)}`);
      }
    });
  }
  for (const label of all(".card :is(b, small, .name, .part, .badge)")) {
    const range = document.createRange();
    range.selectNodeContents(label);
    if (!holds(box(label.closest(".card")), box(range))) problems.push(`${name(label)} is cut`);
  }
  for (const part of all("html, header, #panel")) {
    if (part.scrollWidth > part.clientWidth) problems.push(`${part.localName} is too wide`);
  }
  const cards = all(".card").map((card) => [card, box(card)]);
  for (const edge of all("#world .edge")) {
    const [length, matrix] = [edge.getTotalLength(), edge.getScreenCTM()];
    const near = (along, margin) => {
      const { x, y } = edge.getPointAtLength(along).matrixTransform(matrix);
      const reach = margin * matrix.a;
      const point = { left: x - reach, right: x + reach, top: y - reach, bottom: y + reach };
      return cards.find(([, each]) => overlap(each, point))?.[0];
    };
    if (!near(0, 2) || !near(length, 2)) problems.push("an edge ends at no card");
    for (let along = 6; along < length - 6; along += 30) {
      const card = near(along, 1);
      if (card) problems.push(`an edge passes behind ${name(card)}`);
    }
  }
  return [...new Set(problems)];
};
