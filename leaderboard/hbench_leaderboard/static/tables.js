// Tabs, filters and sorting for a page's tables. One state serves them all, and lives in the address.
"use strict";

(() => {
  const form = document.querySelector("form.filters");
  const tabs = [...document.querySelectorAll(".tabs a")];
  const panels = [...document.querySelectorAll("[data-track]")];
  const tables = [...document.querySelectorAll("table.sortable")];
  const fields = [...form.elements].filter((field) => field.name);
  const names = new Intl.Collator("en", { numeric: true });
  const builtOrder = new Map(tables.flatMap((table) => [...table.rows].map((row, index) => [row, index])));

  const given = readState();
  const linked = panels.find((panel) => `#${panel.id}` === location.hash);
  const view = { track: linked?.dataset.track ?? given.get("track"), sort: given.get("sort") ?? "" };

  function matches(row) {
    const words = form.elements.q.value.toLowerCase().split(/\s+/);
    const marks = row.dataset.marks.split(" ");
    const wanted = fields.filter((field) => field.name !== "q" && valueOf(field)).map(valueOf);
    return words.every((word) => row.dataset.search.includes(word)) && wanted.every((mark) => marks.includes(mark));
  }

  const valueOf = (field) => (field.type === "checkbox" && !field.checked ? "" : field.value);
  const entriesOf = (body) => [...body.querySelectorAll("tr[data-search]")];

  function filter(table) {
    for (const body of table.tBodies) {
      const rows = entriesOf(body);
      for (const row of rows) row.hidden = !matches(row);
      body.hidden = rows.every((row) => row.hidden);
    }
  }

  // Rows stay within their group, and a row without a value comes last in either direction.
  function sort(table) {
    const descending = view.sort.startsWith("-");
    const headers = [...table.tHead.lastElementChild.cells];
    const header = headers.find((cell) => cell.dataset.sort === view.sort.replace(/^-/, ""));
    for (const cell of headers) cell.removeAttribute("aria-sort");
    header?.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const keyOf = (row) => row.cells[header.cellIndex].dataset.value;
    function compare(first, second) {
      const [a, b] = [keyOf(first), keyOf(second)];
      if (!a || !b) return !a - !b;
      return (header.dataset.sort === "model" ? names.compare(a, b) : a - b) * (descending ? -1 : 1);
    }
    for (const body of table.tBodies) {
      const rows = entriesOf(body).sort((a, b) => builtOrder.get(a) - builtOrder.get(b));
      body.append(...(header ? rows.sort(compare) : rows));
    }
  }

  function show() {
    const current = panels.find((panel) => panel.dataset.track === view.track) ?? panels[0];
    for (const panel of panels) panel.hidden = panel !== current;
    for (const tab of tabs) tab.setAttribute("aria-current", tab.hash === `#${current.id}`);
    tables.forEach(filter);
    tables.forEach(sort);
    const rows = tables.filter((table) => !table.closest("[hidden]")).flatMap(entriesOf);
    const shown = rows.filter((row) => !row.hidden).length;
    form.querySelector("output").textContent =
      shown === rows.length ? "" : shown ? `${shown} of ${rows.length} shown` : "Nothing matches these filters";
  }

  function change(update) {
    Object.assign(view, update);
    show();
    writeState({ ...view, ...Object.fromEntries(fields.map((field) => [field.name, valueOf(field)])) });
  }

  for (const field of fields) {
    const value = given.get(field.name) ?? "";
    if (field.type === "checkbox") field.checked = value === field.value;
    else field.value = value;
    if (field.selectedIndex === -1) field.selectedIndex = 0;
  }
  form.addEventListener("input", () => change({}));
  form.addEventListener("submit", (event) => event.preventDefault());

  tabs.forEach((tab, index) =>
    tab.addEventListener("click", (event) => {
      event.preventDefault();
      change({ track: index ? panels[index].dataset.track : "" });
    }),
  );

  for (const header of document.querySelectorAll("table.sortable th[data-sort]")) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    const up = header.dataset.sort;
    const [first, second] = "descending" in header.dataset ? [`-${up}`, up] : [up, `-${up}`];
    button.addEventListener("click", () => change({ sort: view.sort === first ? second : first }));
  }

  show();
})();
