// A touch task's confusions, as a matrix and as a list. Both lead to the images.
for (const root of document.querySelectorAll(".touch")) {
  const { names, pictures, tracks } = dataOf(root);

  root.querySelectorAll(".track").forEach((place, number) => {
    const { name, classes, counts, in_matrix, examples, worst } = tracks[number];
    const noClass = classes.length - 1;
    const totals = classes.map(() => 0);
    for (const [truth, , count] of counts) totals[truth] += count;
    const countOf = new Map(counts.map(([truth, answer, count]) => [`${truth} ${answer}`, count]));
    const verdict = (truth, answer) =>
      truth === answer ? `${classes[truth]}, answered rightly` : `${classes[truth]} taken for ${classes[answer]}`;

    const figure = ({ image, truth, answer, margin, words }, withVerdict) =>
      make(
        "figure",
        {},
        pictures[image] ? make("img", { src: pictures[image], alt: `The tactile image ${names[image]}` }) : "",
        make(
          "figcaption",
          {},
          withVerdict ? make("b", {}, verdict(truth, answer)) : "",
          make("span", {}, names[image]),
          words ? make("q", { dir: "auto" }, words) : "",
          margin === null ? "" : make("span", { className: "note" }, margin ? `margin ${margin}` : "a tie"),
        ),
      );
    const gallery = (shown, withVerdict) =>
      make("div", { className: "gallery" }, ...shown.map((example) => figure(example, withVerdict)));

    const card = (truth, answer, count) => {
      const shown = examples.filter((example) => example.truth === truth && example.answer === answer);
      const share = `${count.toLocaleString("en")} of ${totals[truth].toLocaleString("en")} images of this class, on ${name}.`;
      const some = shown.length < count ? ` The page holds ${shown.length.toLocaleString("en")} of them.` : "";
      return [verdict(truth, answer), make("p", {}, share, some), gallery(shown, false)];
    };

    const cell = (truth, answer) => {
      const count = countOf.get(`${truth} ${answer}`);
      if (!count) return make("td", { className: "note" }, "0");
      const share = count / totals[truth];
      const button = make(
        "button",
        { ariaLabel: `${verdict(truth, answer)}: ${count}`, onclick: () => showCards([() => card(truth, answer, count)], 0) },
        make("b", {}, count.toLocaleString("en")),
        make("small", {}, share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`),
      );
      button.style.setProperty("--share", `${60 * share}%`);
      return make("td", { className: truth === answer ? "right" : "" }, button);
    };
    const answers = counts.some(([, answer]) => answer === noClass) ? [...in_matrix, noClass] : in_matrix;
    const heading = (one, scope) => make("th", { scope }, make("span", {}, classes[one]));
    place.querySelector(".matrix").append(
      make("thead", {}, make("tr", {}, make("td"), ...answers.map((answer) => heading(answer, "col")))),
      make(
        "tbody",
        {},
        ...in_matrix.map((truth) => make("tr", {}, heading(truth, "row"), ...answers.map((answer) => cell(truth, answer)))),
      ),
    );

    if (!worst.length) return;
    place.querySelector(".worst").append(gallery(worst, true));
    index(place.querySelector(".confusions"), {
      columns: ["Confusion", "Images", "% of class"],
      rows: counts
        .filter(([truth, answer]) => truth !== answer)
        .map(([truth, answer, count]) => ({
          cells: [verdict(truth, answer), count.toLocaleString("en"), ((100 * count) / totals[truth]).toFixed(1)],
          card: () => card(truth, answer, count),
        })),
      sortBy: 1,
      falling: true,
      atFirst: 10,
    });
  });
}
