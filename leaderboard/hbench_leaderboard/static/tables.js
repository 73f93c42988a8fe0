// Tabs, filters, sorting and export for a page's tables. One view serves them all, and the charts follow it.
"use strict";

(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const form = document.querySelector("form.filters");
  const { q, only, above } = form.elements;
  const [tabs, panels, tables] = [".tabs a", "[data-track]", "table.sortable"].map((selector) => all(selector));
  const headers = all("table.sortable th[data-sort]");
  const entriesOf = (part) => all("tr[data-search]", part);
  const view = { track: "", sort: "" };

  // Letter case, accents and punctuation do not count. Unicode does not take these few letters apart.
  const PLAIN = { Ø: "O", Ł: "L", Đ: "D", Æ: "AE", Œ: "OE", ʼ: "" };
  const fold = (text) =>
    text.normalize("NFKD").toUpperCase().replace(/[^\p{L}\p{N}\s]/gu, "").replace(/./g, (one) => PLAIN[one] ?? one);
  const built = new Map(entriesOf().map((row, place) => [row, { place, text: fold(row.dataset.search) }]));

  function filter(table) {
    const words = fold(q.value).split(/\s+/);
    const wanted = [only.value, above?.checked && above.value].filter(Boolean);
    for (const row of entriesOf(table)) {
      const marks = row.dataset.marks.split(" ");
      row.hidden = !words.every((word) => built.get(row).text.includes(word)) || !wanted.every((key) => marks.includes(key));
    }
    for (const part of [...table.tBodies, table.closest(".listing") ?? table.parentElement]) {
      const rows = entriesOf(part);
      part.hidden = rows.length > 0 && rows.every((row) => row.hidden);
    }
  }

  // Rows stay within their group, and a row without a value comes last in either direction.
  const names = new Intl.Collator("en", { numeric: true });
  const sortsBy = (sort) => (header) => header.dataset.sort === sort.replace(/^-/, "");
  function sort(table) {
    const descending = view.sort.startsWith("-");
    const own = headers.filter((cell) => table.contains(cell));
    const header = own.find(sortsBy(view.sort));
    for (const cell of own) cell.removeAttribute("aria-sort");
    header?.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const keyOf = (row) => row.cells[header.cellIndex].dataset.value;
    function compare(first, second) {
      const [a, b] = [keyOf(first), keyOf(second)];
      if (!a || !b) return !a - !b;
      return (header.dataset.sort === "model" ? names.compare(a, b) : a - b) * (descending ? -1 : 1);
    }
    for (const body of table.tBodies) {
      const rows = entriesOf(body).sort((a, b) => built.get(a).place - built.get(b).place);
      body.append(...(header ? rows.sort(compare) : rows));
    }
  }

  // Letters that the filters set free go to points that had none. The frontier is that of all points.
  function filterChart(chart, keys) {
    const items = all("li", chart);
    const kept = items.filter((item) => keys.has(item.dataset.key));
    const free = items.filter((item) => !keys.has(item.dataset.key)).map((item) => item.dataset.letter).filter(Boolean);
    const letters = new Map(kept.map((item) => [item.dataset.key, item.dataset.letter || free.shift()]));
    for (const part of all("[data-key]", chart)) {
      const letter = letters.get(part.dataset.key);
      part.toggleAttribute("hidden", part.matches("g") ? !keys.has(part.dataset.key) : !letter);
      if (!part.matches("g")) (part.firstElementChild ?? part).textContent = letter;
    }
    for (const part of all(".frontier", chart)) part.toggleAttribute("hidden", kept.length < items.length);
    chart.hidden = !kept.length;
  }

  const openPanel = () => panels.find((panel) => panel.dataset.track === view.track) ?? panels[0];
  const shownRows = () => entriesOf(openPanel()).filter((row) => !row.hidden);

  function show() {
    const panel = openPanel();
    for (const other of panels) other.hidden = other !== panel;
    for (const tab of tabs) tab.setAttribute("aria-current", tab.hash === `#${panel.id}`);
    if (panel && !panel.contains(form)) panel.querySelector(".sheet:has(.sortable)")?.before(form);
    for (const table of all("table.sortable", panel)) {
      filter(table);
      sort(table);
    }
    const [rows, shown] = [entriesOf(panel), shownRows()];
    for (const chart of all(".chart", panel)) filterChart(chart, new Set(shown.map((row) => row.dataset.key)));
    form.hidden = !rows.length;
    form.elements.export.disabled = !shown.length;
    form.querySelector("output").textContent =
      shown.length === rows.length ? "" : shown.length ? `${shown.length} of ${rows.length} rows` : "Nothing matches these filters";
  }

  function change(update, hash) {
    Object.assign(view, update);
    reportLacking([]);
    show();
    writeAddress({ ...view, q: q.value, only: only.value, above: above?.checked && above.value }, hash);
  }

  function restore(given) {
    const linked = panels.find((panel) => `#${panel.id}` === location.hash);
    const lacking = [];
    function known(name, what, exists) {
      const value = given.get(name) ?? "";
      if (!value || exists(value)) return value;
      lacking.push([what, value]);
      return "";
    }
    const track = linked?.dataset.track ?? known("track", "track", (name) => panels.some((panel) => panel.dataset.track === name));
    const sort = known("sort", "column", (name) => headers.some(sortsBy(name)));
    only.value = known("only", "entry with the mark", (key) => [...only.options].some((option) => option.value === key));
    q.value = given.get("q") ?? "";
    if (above) above.checked = given.get("above") === above.value;
    change({ track, sort }, linked ? "" : location.hash);
    reportLacking(lacking, "The view below does without.");
  }

  function exportRows() {
    const lines = [tables[0], ...shownRows()].map((part) => part.dataset.csv);
    const page = location.pathname.split("/").pop().replace(/\.html$/, "");
    const href = URL.createObjectURL(new Blob(lines, { type: "text/csv;charset=utf-8" }));
    const download = `${[page, openPanel()?.dataset.track].filter(Boolean).join("-")}.csv`;
    Object.assign(document.createElement("a"), { href, download }).click();
  }

  form.addEventListener("input", () => change({}));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.elements.export.addEventListener("click", exportRows);

  tabs.forEach((tab, index) =>
    tab.addEventListener("click", (event) => {
      event.preventDefault();
      change({ track: index ? panels[index].dataset.track : "" });
    }),
  );

  for (const header of headers) {
    const button = document.createElement("button");
    button.textContent = header.removeChild(header.firstChild).textContent.trim();
    header.prepend(button);
    const up = header.dataset.sort;
    const [first, second] = "descending" in header.dataset ? [`-${up}`, up] : [up, `-${up}`];
    button.addEventListener("click", () => change({ sort: view.sort === first ? second : first }));
  }

  followAddress(restore);
})();
