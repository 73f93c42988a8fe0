// What every kind's view.js may use: make, dataOf, index and showCards. Text only ever becomes a text node.
"use strict";

const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};
const dataOf = (root) => JSON.parse(root.querySelector('script[type="application/json"]').textContent);

for (const section of document.querySelectorAll("section:has(> nav)")) {
  section.querySelectorAll("h3").forEach((heading, number) => {
    heading.id = `${section.id}-${number + 1}`;
    section.querySelector("nav").append(make("a", { href: `#${heading.id}` }, heading.textContent));
  });
}

// Cards

const dialog = document.querySelector("dialog");

// Each of `cards` returns a title and the elements below it.
function showCards(cards, place) {
  const [title, ...content] = cards[place]();
  const body = dialog.querySelector(".card");
  silence();
  dialog.querySelector("h3").textContent = title;
  body.replaceChildren(...content);
  for (const button of dialog.querySelectorAll("[data-step]")) {
    const next = place + Number(button.dataset.step);
    Object.assign(button, { hidden: cards.length === 1, disabled: !cards[next], onclick: () => showCards(cards, next) });
  }
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function silence(but) {
  for (const audio of document.querySelectorAll("audio")) if (audio !== but) audio.pause();
}

document.addEventListener("play", (event) => silence(event.target), true);
dialog.addEventListener("close", () => silence());
dialog.addEventListener("click", ({ target }) => (target === dialog || target.matches(".close")) && dialog.close());

// Tables that fit

// A table too wide for its place gives each row a block of its own. What must stay wide says that it scrolls.
function fit(frame) {
  const table = frame.querySelector("table:not(.matrix)");
  const overflows = () => frame.scrollWidth > frame.clientWidth + 1;
  table?.classList.remove("stacked");
  table?.classList.toggle("stacked", overflows());
  frame.classList.toggle("overflows", overflows());
}

function labelCells(table) {
  const headings = Array.from(table.tHead.rows[0].cells, (cell) => cell.textContent);
  for (const row of table.tBodies[0].rows) for (const cell of row.cells) cell.dataset.label = headings[cell.cellIndex];
}

// Tables that sort

const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’]/g, "'").toLowerCase();
const numberIn = (text) => {
  const [, above, digits] = /^(>?)([+-]?\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?)$/.exec(text) ?? [];
  return digits ? Number(digits.replaceAll(",", "")) + (above ? 0.5 : 0) : null;
};

// A row has `cells`, and perhaps a `card` and further `words` to be found by.
function index(place, { columns, rows, sortBy = null, falling = false, atFirst = 20 }) {
  const long = rows.length > 2 * atFirst;
  let limit = long ? atFirst : rows.length;
  const search = make("input", { type: "search", placeholder: "Find", ariaLabel: "Find rows", hidden: !long });
  const headings = columns.map((name, column) => make("th", {}, make("button", { onclick: () => choose(column) }, name)));
  const body = make("tbody");
  const table = make("table", { className: "sortable" }, make("thead", {}, make("tr", {}, ...headings)), body);
  const frame = make("div", { className: "scroll" }, table);
  const status = make("span", { className: "note", role: "status" });
  const more = make("button", { className: "plain" }, "Show more");

  function choose(column) {
    falling = column === sortBy && !falling;
    sortBy = column;
    sort();
    show();
  }

  function sort() {
    const numbers = new Map(rows.map((row) => [row, numberIn(row.cells[sortBy])]));
    const numeric = rows.every((row) => numbers.get(row) !== null || !row.cells[sortBy]);
    const order = numeric
      ? (a, b) => numbers.get(a) - numbers.get(b)
      : (a, b) => collator.compare(a.cells[sortBy], b.cells[sortBy]);
    rows.sort((a, b) => !a.cells[sortBy] - !b.cells[sortBy] || (falling ? order(b, a) : order(a, b)));
    headings.forEach((th, column) => (th.ariaSort = column === sortBy ? (falling ? "descending" : "ascending") : null));
  }

  function show() {
    const wanted = folded(search.value).split(/\s+/).filter(Boolean);
    const textOf = (row) => (row.text ??= folded([...row.cells, ...(row.words?.() ?? [])].join(" ")));
    const found = rows.filter((row) => wanted.every((word) => textOf(row).includes(word)));
    const line = ({ cells, card }, number) => {
      const open = () => showCards(found.map((row) => row.card), number);
      const cell = (text, column) => {
        const content = card && !column ? make("button", { className: "link" }, text) : text;
        return make("td", { className: text.length > 24 ? "prose" : "" }, content);
      };
      return make("tr", card ? { onclick: open, className: "opens" } : {}, ...cells.map(cell));
    };
    body.replaceChildren(...found.slice(0, limit).map(line));
    status.textContent = long ? `${body.rows.length} of ${found.length.toLocaleString("en")} rows` : "";
    more.hidden = found.length <= limit;
    labelCells(table);
    fit(frame);
  }

  search.oninput = show;
  more.onclick = () => {
    limit += Math.min(4 * limit, 1000);
    show();
  };
  place.append(search, frame, make("p", { className: "more" }, status, more));
  if (sortBy !== null) sort();
  show();
}

for (const table of document.querySelectorAll("table[data-sortable]")) {
  const [columns, ...rows] = Array.from(table.rows, (row) => Array.from(row.cells, (cell) => cell.textContent));
  const place = make("div");
  table.closest(".wide").replaceWith(place);
  index(place, { columns, rows: rows.map((cells) => ({ cells })) });
}
document.querySelectorAll("table:not(.matrix)").forEach(labelCells);

let fittedTo;
new ResizeObserver(() => {
  if (fittedTo === document.body.clientWidth) return;
  fittedTo = document.body.clientWidth;
  requestAnimationFrame(() => document.querySelectorAll(".scroll").forEach(fit));
}).observe(document.body);
addEventListener("load", () => document.querySelectorAll(".scroll").forEach(fit));
