// The panel that says why a video is in a list.

const MEASURES = {
  kj: "κJ",
  excerpt: "κJ for excerpts",
  all_pairs: "κJ of all pairs",
  dtw: "DTW relevance",
  erp: "ERP relevance",
  chamfer: "Chamfer similarity",
  cosine: "Cosine",
};
const digits = (score) => (Math.abs(score) >= 1000 || !score ? score.toFixed(0) : score.toPrecision(3));
const clock = (time) => `${Math.floor(time / 60)}:${String(Math.floor(time % 60)).padStart(2, "0")}`;

// Content and social have the colours of the quickstart's figure. Any other term takes the next
// colour when it is first drawn, and keeps it in every column.
const colours = new Map([["content", "#0072B2"], ["social", "#009E73"]]);
const OTHER_COLOURS = [
  "#D55E00", "#56B4E9", "#E69F00", "#CC79A7", "#6F5FC6", "#882255",
  "#999933", "#44AA99", "#777777", "#F0E442", "#A6761D", "#EE6677", "#332288", "#BBCCEE",
];
let coloursTaken = 0;

function colourOf(name) {
  if (!colours.has(name)) colours.set(name, OTHER_COLOURS[coloursTaken++ % OTHER_COLOURS.length]);
  return colours.get(name);
}

/** A bar shows what counts for a video: its positive terms, or else its score. */
const pieces = (result) => (result.terms.length ? result.terms.map(([, value]) => value) : [result.score]).map((value) => Math.max(value, 0));
const barLength = (result) => pieces(result).reduce((sum, value) => sum + value);

/** A result's score as a bar, split into its terms, on which `full` would fill the width. */
function scoreBar(result, full) {
  const piece = (value, at) => {
    const colour = result.terms.length ? colourOf(result.terms[at][0]) : "var(--muted)";
    return element("span", { style: `width: ${full ? (100 * value) / full : 0}%; background: ${colour}` });
  };
  return element("div.vl-bar", {}, ...pieces(result).map(piece));
}

function shares(result) {
  if (!result.terms.length) return [element("p.vl-muted", {}, "This method does not split its score into terms.")];
  // Shares mean nothing where some terms count against a video.
  const plain = result.score > 0 && result.terms.every(([, value]) => value >= 0);
  const legend = result.terms.map(([name, value]) => {
    const words = plain ? `${name} ${Math.round((100 * value) / result.score)}% (${digits(value)})` : `${name} ${digits(value)}`;
    return element("span", {}, element("i.vl-swatch", { style: `background: ${colourOf(name)}` }), words);
  });
  return [scoreBar(result, barLength(result)), element("div.vl-legend", {}, ...legend)];
}

function commenters({ shared, query, video, same_owner }) {
  const owner = same_owner ? " Both have the same owner." : "";
  const totals = `. The query has ${query.toLocaleString("en")}, the result ${video.toLocaleString("en")}.`;
  return element("p", {}, element("b", {}, counted(shared, "shared commenter")), totals, owner);
}

function matrix({ matrix: src, shape: [rows, columns], matched, pairs }) {
  const mark = (kind, [row, column], text) => {
    const style = `top: ${(100 * (row + 0.5)) / rows}%; left: ${(100 * (column + 0.5)) / columns}%`;
    return element(kind, { style }, text);
  };
  return element(
    `div.vl-matrix${matched.length > 60 ? ".vl-dense" : ""}`,
    {},
    element("img", { src, alt: "Similarity of each signature of the query to each of the result" }),
    ...matched.map((cell) => mark("span.vl-match", cell)),
    ...pairs.map((pair, at) => mark("span.vl-number", pair.cell, `${at + 1}`)),
  );
}

function shotPairs(kernel, cards, shots) {
  const frame = (card, time) =>
    element("div.vl-frame", {}, card.clip && picture(kernel, card.id, time), element("span", {}, clock(time)));
  const pairs = shots.pairs.map((pair, at) =>
    element(
      "div.vl-pair",
      {},
      element("span.vl-number", {}, `${at + 1}`),
      ...cards.map((card, side) => frame(card, pair.times[side])),
      element("span.vl-muted", {}, `SimC ${pair.similarity.toFixed(2)}`),
    ),
  );
  const [rows, columns] = shots.shape;
  const caption =
    `The query's ${counted(rows, "signature")} run down, the result's ${columns} across. ` +
    `Colours run from SimC 0 to ${shots.highest.toFixed(2)} (yellow). ` +
    `Dots mark κJ's ${counted(shots.matched.length, "matched pair")}.`;
  return [
    element("div.vl-heading", {}, "Best matched shots: query, result"),
    element("div.vl-pairs", {}, ...pairs),
    matrix(shots),
    element("p.vl-muted", {}, caption),
  ];
}

function whyPanel(kernel) {
  const score = element("div");
  const common = element("div");
  let explained = "";

  async function fetchEvidence(query, column, result, filled) {
    const pair = JSON.stringify([query.id, column.name, result.id, filled]);
    if (pair === explained) return;
    explained = pair;
    common.classList.add("vl-busy");
    let nodes;
    try {
      const { people, content, shots } = await kernel.ask("why", { video: result.id, column: column.name });
      nodes = [
        people && commenters(people),
        content &&
          element("p", {}, element("b", {}, `${MEASURES[content.measure] ?? content.measure} ${digits(content.value)}`), ` on ${content.signal}.`),
        content && content.measure !== "cosine" && !shots && element("p", {}, "One of the two has no signatures."),
        ...(shots ? shotPairs(kernel, [query, result], shots) : []),
      ];
    } catch (error) {
      nodes = [element("p.vl-problem", {}, error.message)];
    }
    if (pair !== explained) return;
    common.classList.remove("vl-busy");
    refill(common, ...nodes);
  }

  /** `filled` counts the columns with a list, since each may bring more evidence. */
  function show(query, column, result, filled) {
    if (!result) {
      explained = "";
      refill(score, element("p.vl-muted", {}, "There is no result to explain."));
      return refill(common);
    }
    const rank = column.results.indexOf(result) + 1;
    refill(
      score,
      element("div.vl-heading", {}, `Why number ${rank} in ${column.name}, at ${digits(result.score)}`),
      element("p.vl-title", { title: result.title }, result.title),
      ...shares(result),
    );
    fetchEvidence(query, column, result, filled);
  }

  return { node: element("aside.vl-why", {}, score, common), show };
}
