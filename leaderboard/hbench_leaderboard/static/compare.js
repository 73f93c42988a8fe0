// The paired test of two models. Their jackknife deviations, FACTORS and ROUNDING all come from hbench.
"use strict";

const received = new Map();
const receiveModel = (model) => received.set(model.id, model);

(() => {
  const form = document.querySelector("form.pair");
  const { a, b, swap } = form.elements;
  const verdict = document.getElementById("verdict");
  const differences = document.getElementById("differences");

  const load = (id) =>
    received.get(id) ??
    new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src: `compare/${id}.js`, onerror: reject });
      script.onload = () => resolve(received.get(id));
      document.head.append(script);
    });

  const element = (tag, className, textContent, title = "") =>
    Object.assign(document.createElement(tag), { className, textContent, title });

  const signed = (fraction) =>
    (100 * fraction)
      .toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: 1, maximumFractionDigits: 1 })
      .replace("-", "−");

  // The interval is the widest over the levels of clustering.
  function halfWidth({ first, second }) {
    const widths = first.levels.map((level, depth) => {
      const squares = level.reduce((sum, value, unit) => sum + (value - second.levels[depth][unit]) ** 2, 0);
      return Math.sqrt(squares + first.unseen + second.unseen) * FACTORS[level.length];
    });
    return Math.max(...widths);
  }

  function test(one, other) {
    const pairs = one.results.flatMap((first) =>
      other.results
        .filter((second) => second.place === first.place && second.metric === first.metric)
        .map((second) => ({ first, second, difference: first.value - second.value })),
    );
    const testable = pairs.filter((pair) => pair.first.levels.length && pair.second.levels.length);
    for (const pair of testable) {
      pair.half = halfWidth(pair);
      pair.outcome = Math.abs(pair.difference) <= pair.half + ROUNDING ? "tie" : pair.difference > 0 ? "a" : "b";
    }
    return pairs;
  }

  function describe(cell, result) {
    cell.append(element("b", result.aboveChance ? "score" : "score faint", result.score), " ");
    for (const mark of result.marks) {
      cell.append(element("span", `tag ${mark.warns ? "warns" : mark.key}`, mark.label, mark.meaning), " ");
    }
    if (!result.aboveChance) cell.append(element("small", "at-chance", "not above chance"));
    if (result.note) cell.append(element("small", "note", result.note));
  }

  function rowOf({ first, second, difference, half, outcome }, reach) {
    const row = document.getElementById("difference").content.firstElementChild.cloneNode(true);
    const x = (value) => `${50 + (50 * value) / reach}%`;
    row.querySelector(".name").textContent = first.track;
    row.querySelector(".who small").textContent = `${first.task}, ${first.metric}`;
    row.querySelector(".main .score").textContent = signed(difference);
    describe(row.cells[1], first);
    describe(row.cells[2], second);
    const outcomes = { a: "A is higher", b: "B is higher", tie: "Cannot be told apart" };
    const look = outcome === "a" || outcome === "b" ? ["decided"] : ["undecided", "hollow"];
    row.querySelector(".outcome").append(element("span", look[0], outcomes[outcome] ?? "Not tested"));
    if (!outcome) {
      row.querySelector(".strip").remove();
      return row;
    }
    row.querySelector(".interval").textContent = `${signed(difference - half)} to ${signed(difference + half)}`;
    row.querySelector(".strip").classList.add(...look);
    row.querySelector(".span").setAttribute("x1", x(difference - half));
    row.querySelector(".span").setAttribute("x2", x(difference + half));
    row.querySelector(".point").setAttribute("cx", x(difference));
    return row;
  }

  function summary(one, other, pairs) {
    if (!pairs.length) return "These two share no track of the same version, so there is nothing to compare.";
    const count = (outcome) => pairs.filter((pair) => pair.outcome === outcome).length;
    const parts = [
      [count("a"), `${one.name} is higher in`],
      [count("b"), `${other.name} is higher in`],
      [count("tie"), "they cannot be told apart in"],
      [count(undefined), "no test is possible in"],
    ];
    const found = parts.filter(([number]) => number).map(([number, words]) => `${words} ${number}`);
    return `Of ${pairs.length} ${pairs.length === 1 ? "comparison" : "comparisons"}, ${new Intl.ListFormat("en").format(found)}.`;
  }

  function draw(one, other) {
    const pairs = one === other ? [] : test(one, other);
    verdict.textContent = one === other ? "Choose two different models." : summary(one, other, pairs);
    const farthest = Math.max(0.001, ...pairs.map((pair) => Math.abs(pair.difference) + (pair.half ?? 0)));
    const reach = Math.ceil(farthest * 20) / 20;
    const ticks = differences.querySelectorAll(".ruler text");
    [ticks[2].textContent, ticks[4].textContent] = [-reach, reach].map((end) => signed(end).replace(".0", ""));
    differences.querySelector("tbody").replaceChildren(...pairs.map((pair) => rowOf(pair, reach)));
    differences.hidden = !pairs.length;
  }

  async function show() {
    const chosen = [a.value, b.value];
    const models = await Promise.all(chosen.map(load)).catch(() => null);
    if (a.value !== chosen[0] || b.value !== chosen[1]) return; // The reader has chosen again meanwhile.
    if (models) return draw(...models);
    verdict.textContent = "A model's data could not be loaded. Reload the page.";
    differences.hidden = true;
  }

  function change() {
    writeState({ a: a.value, b: b.value });
    show();
  }

  if (a.length < 2) {
    form.hidden = true;
    verdict.textContent = "A comparison needs two submissions.";
    return;
  }
  const known = (id) => [...a.options].some((option) => option.value === id);
  const given = readState();
  a.value = [given.get("a"), a.value].find(known);
  b.value = [given.get("b"), a.selectedOptions[0].dataset.rival, a.options[a.selectedIndex ? 0 : 1].value].find(known);
  form.addEventListener("change", change);
  swap.addEventListener("click", () => {
    [a.value, b.value] = [b.value, a.value];
    change();
  });
  show();
})();
