// The two indexes of a retrieval task, and the card of a signal or of a caption.
for (const root of document.querySelectorAll(".retrieval")) {
  const { signals, waveforms, captions, tracks } = dataOf(root);
  const rankText = (rank) => (rank === null ? ">10" : rank.toLocaleString("en"));
  const scoreText = (score) => (score === null ? "" : (100 * score).toFixed(1));
  const badge = (text) => make("span", { className: "badge" }, text);
  const tick = () => make("span", { role: "img", ariaLabel: "true" }, " ✓");
  const item = (hit, ...content) => make("li", { className: hit ? "hit" : "" }, ...content);

  const drawing = (outline) => {
    const values = Int8Array.from(atob(outline.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));
    const columns = values.length / 2;
    const points = Array.from(values, (value, place) => `${place % columns},${-value}`);
    const [svg, polygon] = ["svg", "polygon"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    polygon.setAttribute("points", [...points.slice(0, columns), ...points.slice(columns).reverse()].join(" "));
    svg.setAttribute("viewBox", `0 -130 ${columns - 1} 260`);
    svg.setAttribute("preserveAspectRatio", "none");
    svg.append(polygon);
    return Object.assign(svg, { role: "img", ariaLabel: "Waveform" });
  };

  const player = (signal) => {
    if (!waveforms[signal]) return "";
    const { outline, sound, caption } = waveforms[signal];
    const audio = sound && make("audio", { controls: true, src: sound, ariaLabel: `Play ${signals[signal]}` });
    const note = make("p", { className: "note" }, caption, sound ? "" : ". Its sound is left out.");
    return make("div", { className: "signal" }, drawing(outline), audio ?? "", note);
  };

  const column = (title, tag, items) =>
    make("div", {}, make("p", { className: "title" }, title), make(tag, { className: tag === "ol" ? "found" : "true" }, ...items));

  // `name` and `more` give the first line of a document's entry, and what stands below it.
  const lists = (ranking, what, name, more = () => "") => {
    const isTrue = (one) => ranking.true.includes(one);
    const found = ranking.top.map((one) => item(isTrue(one), name(one), isTrue(one) ? tick() : "", more(one)));
    const truth = ranking.true.map((one, place) =>
      item(ranking.top.includes(one), badge(`rank ${rankText(ranking.ranks[place])}`), " ", name(one), more(one)),
    );
    return make(
      "div",
      { className: "lists" },
      column(`True ${what} (${truth.length})`, "ul", truth),
      column(`Retrieved, of ${ranking.gallery.toLocaleString("en")}`, "ol", found),
    );
  };

  // By track and signal: its own ranking or, where captions ask, the rank at which each of its captions found it.
  const bySignal = tracks.map((track) => {
    if (!track.texts_ask) return new Map(track.rankings.map((ranking) => [ranking.query, ranking]));
    const found = track.rankings.flatMap(({ query, true: own, ranks }) =>
      own.map((signal, place) => ({ signal, query, rank: ranks[place] })),
    );
    found.sort((a, b) => (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE));
    return Map.groupBy(found, ({ signal }) => signal);
  });

  let chosenTrack = 0;
  const signalCard = (signal) => {
    const body = make("div");
    const having = [...tracks.keys()].filter((track) => bySignal[track].has(signal));
    const option = (track) => {
      const { name, metric, scores, texts_ask } = tracks[track];
      const label = texts_ask ? name : `${name}: ${metric} ${scoreText(scores[signal])}`;
      return make("option", { value: track, selected: track === chosenTrack }, label);
    };
    const select = make("select", {}, ...having.map(option));
    const show = () => {
      const found = bySignal[select.value].get(signal);
      const finding = ({ query, rank }) => item(false, badge(`rank ${rankText(rank)}`), " ", captions[query]);
      body.replaceChildren(
        tracks[select.value].texts_ask
          ? column("Where each of its captions ranked it", "ul", found.map(finding))
          : lists(found, "captions", (caption) => captions[caption]),
      );
    };
    select.onchange = () => {
      chosenTrack = Number(select.value);
      show();
    };
    show();
    return [signals[signal], player(signal), make("label", {}, "Track ", select), body];
  };

  const captionsOf = (signal) => {
    const found = bySignal.find((map) => map.has(signal)).get(signal);
    return (found.true ?? found.map(({ query }) => query)).map((caption) => captions[caption]);
  };
  const heading = ({ name, metric, texts_ask }) => `${name}: ${texts_ask ? "median rank" : `${metric} %`}`;
  const standing = (signal, track) => {
    if (!tracks[track].texts_ask) return scoreText(tracks[track].scores[signal]);
    const found = bySignal[track].get(signal);
    return found ? rankText(found[found.length >> 1].rank) : "";
  };
  index(root.querySelector(".signals"), {
    columns: ["Signal", ...tracks.map(heading), "A true caption"],
    rows: signals.map((name, signal) => ({
      cells: [name, ...tracks.map((_, track) => standing(signal, track)), captionsOf(signal)[0]],
      words: () => captionsOf(signal),
      card: () => signalCard(signal),
    })),
    sortBy: 1,
    falling: tracks[0].texts_ask,
  });

  const asking = tracks.filter((track) => track.texts_ask);
  root.querySelectorAll(".queries").forEach((place, number) =>
    index(place, {
      columns: ["Caption", "Rank", "Gallery"],
      rows: asking[number].rankings.map((ranking) => ({
        cells: [captions[ranking.query], rankText(ranking.ranks[0]), ranking.gallery.toLocaleString("en")],
        words: () => ranking.true.map((signal) => signals[signal]),
        card: () => [captions[ranking.query], lists(ranking, "signals", (signal) => signals[signal], player)],
      })),
      sortBy: 1,
      falling: true,
    }),
  );
}
