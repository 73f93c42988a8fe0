// The page that compares two models. ALPHA, METRICS and each model's data come from the build.
"use strict";

const received = new Map();
const receiveModel = (model) => received.set(model.id, model);

(() => {
  const form = document.querySelector("form.pair");
  const { a, b, swap } = form.elements;
  const verdict = document.getElementById("verdict");
  const differences = document.getElementById("differences");
  const OUTCOMES = { a: "A is better", b: "B is better", tie: "Cannot be told apart", untested: "Not tested" };
  let at = "";
  let latest = 0;

  const element = (tag, className, ...content) => {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...content);
    return made;
  };

  const load = (id) =>
    received.get(id) ??
    new Promise((resolve) => {
      const settle = () => resolve(received.get(id));
      const source = { src: `compare/${encodeURIComponent(id)}.js`, onload: settle, onerror: settle };
      document.head.append(Object.assign(document.createElement("script"), source));
    });

  const signed = (value, { scale, decimals }) => `${value < 0 ? "−" : "+"}${Math.abs(scale * value).toFixed(decimals)}`;

  function pairOf(first, second, results) {
    const trusted = results.filter((result) => result.place === first.place && result.trusted);
    const name = Object.keys(first.scores).find((one) => [second, ...trusted].every((result) => one in result.scores));
    if (!name) return [];
    const [one, other, metric] = [first.scores[name], second.scores[name], METRICS[name]];
    const pair = { first, second, name, metric, outcome: "untested" };
    if (!first.trusted || !second.trusted) return pair;
    const difference = one.value - other.value;
    const test = pairedTest(one, other, trusted.map((result) => result.scores[name]), metric.span);
    const outcome = !test ? "untested" : test.p >= ALPHA ? "tie" : difference * metric.sign > 0 ? "a" : "b";
    return { ...pair, difference, test, outcome };
  }

  const pairsOf = (one, other) =>
    one.results.flatMap((first) =>
      other.results
        .filter((second) => second.place === first.place)
        .flatMap((second) => pairOf(first, second, [...one.results, ...other.results])),
    );

  function describe(cell, result, name) {
    const { text, interval } = result.scores[name];
    cell.append(element("b", result.trusted && !result.againstChance ? "score" : "score faint", text));
    if (result.trusted) cell.append(element("small", "interval", interval));
    if (result.againstChance) cell.append(element("small", "at-chance", result.againstChance));
    for (const mark of result.marks) {
      const tag = element("summary", `tag ${mark.warns ? "warns" : `ranked ${mark.key}`}`, mark.label);
      cell.append(" ", element("details", "mark", tag, element("p", "", mark.meaning)));
    }
  }

  function rowOf({ first, second, name, metric, difference, test, outcome }, reach) {
    const row = document.getElementById("difference").content.firstElementChild.cloneNode(true);
    const part = (selector) => row.querySelector(selector);
    const look = outcome === "a" || outcome === "b" ? ["decided"] : ["undecided", "hollow"];
    row.classList.toggle("asked", first.at === at);
    part(".name").textContent = first.track;
    part(".who small").textContent = `${first.task} · ${metric.title}`;
    describe(row.cells[1], first, name);
    describe(row.cells[2], second, name);
    Object.assign(part(".outcome span"), { className: look[0], textContent: OUTCOMES[outcome] });
    if (difference !== undefined) part(".main .score").textContent = signed(difference, metric);
    if (!test) {
      part(".strip").remove();
      return row;
    }
    const x = (value) => `${50 + (50 * value) / reach}%`;
    part(".main .interval").textContent = `${signed(test.low, metric)} to ${signed(test.high, metric)}`;
    part(".outcome small").textContent = test.p < 0.001 ? "p < 0.001" : `p = ${Number(test.p.toPrecision(2))}`;
    part(".strip").classList.add(...look);
    part(".span").setAttribute("x1", x(test.low));
    part(".span").setAttribute("x2", x(test.high));
    part(".point").setAttribute("cx", x(difference));
    return row;
  }

  function summary(one, other, pairs) {
    if (!pairs.length) return "These two share no track of the same version, so there is nothing to compare.";
    const isolated = (name) => `\u2068${name}\u2069`; // Or a name in Arabic would reorder the sentence.
    const parts = Object.entries({
      a: `${isolated(one.name)} is better`,
      b: `${isolated(other.name)} is better`,
      tie: "they cannot be told apart",
      untested: "no test is possible",
    }).flatMap(([outcome, words]) => {
      const count = pairs.filter((pair) => pair.outcome === outcome).length;
      return count ? `${words} in ${count}` : [];
    });
    return `Of ${pairs.length} ${pairs.length === 1 ? "comparison" : "comparisons"}, ${new Intl.ListFormat("en").format(parts)}.`;
  }

  // Metrics on one scale share an axis, and the ruler has figures if all do.
  function draw(one, other) {
    const pairs = pairsOf(one, other);
    const reaches = new Map();
    for (const { metric, test } of pairs.filter((pair) => pair.test)) {
      const reach = Math.ceil(20 * Math.max(-test.low, test.high, 0.001)) / 20;
      reaches.set(metric.scale, Math.max(reach, reaches.get(metric.scale) ?? 0));
    }
    const end = reaches.size === 1 && Number([...reaches][0].reduce((scale, reach) => scale * reach).toPrecision(6));
    const ticks = differences.querySelectorAll(".ruler text");
    [ticks[2].textContent, ticks[4].textContent] = end ? [`−${end}`, `+${end}`] : ["", ""];
    verdict.textContent = summary(one, other, pairs);
    differences.querySelector("tbody").replaceChildren(...pairs.map((pair) => rowOf(pair, reaches.get(pair.metric.scale))));
    differences.hidden = !pairs.length;
    differences.querySelector(".asked")?.scrollIntoView({ block: "nearest" });
  }

  async function show() {
    const turn = ++latest;
    const chosen = a.value && b.value && a.value !== b.value;
    differences.hidden = true;
    verdict.textContent = chosen ? "Loading…" : "Choose two different models.";
    if (!chosen) return;
    const models = await Promise.all([a.value, b.value].map(load));
    if (turn !== latest) return; // The reader has chosen again meanwhile.
    if (models.every(Boolean)) draw(...models);
    else verdict.textContent = "A model's data could not be loaded. Reload the page.";
  }

  function change() {
    reportLacking([]);
    writeAddress({ a: a.value, b: b.value, at });
    show();
  }

  // A model that the address names and the site lacks leaves its side empty. No other stands in for it.
  function restore(given) {
    const ids = [...a.options].map((option) => option.value);
    const rivalOf = (id) => a.options[ids.indexOf(id)]?.dataset.rival || ids.find((other) => other !== id);
    const first = given.get("a") || (given.get("b") ? rivalOf(given.get("b")) : form.dataset.leader || ids[0]);
    const second = given.get("b") || rivalOf(first);
    [a.value, b.value, at] = [first, second, given.get("at")];
    const lacking = [...new Set([first, second])].filter((id) => !ids.includes(id));
    reportLacking(lacking.map((id) => ["model", id]), "It may have been renamed or withdrawn.");
    writeAddress({ a: first, b: second, at }, location.hash);
    show();
  }

  if (a.length < 2) {
    form.hidden = true;
    verdict.textContent = "A comparison needs two submissions.";
    return;
  }
  form.addEventListener("change", change);
  swap.addEventListener("click", () => {
    [a.value, b.value] = [b.value, a.value];
    change();
  });
  followAddress(restore);
})();
