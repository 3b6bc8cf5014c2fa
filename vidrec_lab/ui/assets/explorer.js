// The explorer's page: the finder, the query with its sliders, and a column for each method.

const SLIDERS = {
  omega: { symbol: "ω", meaning: "social weight", min: 0, max: 1, step: 0.01, sendOn: "input" },
  // A new k partitions the users again, so it waits until the handle is let go.
  k: { symbol: "k", meaning: "sub-communities", min: 1, max: 200, step: 1, sendOn: "change" },
};

function slider(model, name, change) {
  const { symbol, meaning, min, max, step, sendOn } = SLIDERS[name];
  const input = element("input", { type: "range", min, max, step, ariaLabel: name });
  const value = element("output");
  const follow = () => {
    input.max = Math.max(input.max, model.get(name));
    value.textContent = input.value = model.get(name);
  };
  input.addEventListener("input", () => (value.textContent = input.value));
  input.addEventListener(sendOn, () => change(name, input.valueAsNumber));
  model.on(`change:${name}`, follow);
  follow();
  const words = element("span", {}, element("b", {}, symbol), " ", element("span.vl-muted", {}, meaning));
  return element("label.vl-slider", {}, words, input, value);
}

function resultRow(kernel, card, choose, explain) {
  const score = element("div.vl-score");
  const title = { title: `Make this the query: ${card.title}`, onclick: () => choose(card.id) };
  const text = element(
    "div.vl-text",
    {},
    element("button.vl-choose", title, element("span.vl-title", {}, card.title)),
    element("div.vl-foot", {}, score, element("button.vl-ask", { onclick: explain }, "why")),
  );
  const node = element("li.vl-result", {}, player(kernel, card), text);
  node.dataset.video = card.id;
  return { node, score };
}

function render({ model, el }) {
  const kernel = connect(model);
  const root = rootIn(el, "vl-explorer");
  const why = whyPanel(kernel);
  const query = element("div.vl-query");
  const lists = element("div.vl-lists");
  const notes = element("p.vl-muted");
  const back = element("button.vl-button", {}, "Back");
  const visited = [];
  let rows = new Map(); // Kept between drawings, so that a clip plays on while omega moves.
  let picked = {};
  let drawn;

  function change(name, value) {
    model.set(name, value);
    model.save_changes();
  }

  function choose(video) {
    root.focus({ preventScroll: true });
    if (video !== model.get("video")) visited.push(model.get("video"));
    change("video", video);
  }
  back.onclick = () => {
    root.focus({ preventScroll: true });
    change("video", visited.pop());
  };

  function drawColumn(shown, column, chosen, kept) {
    const items = column.results.map((result) => {
      const key = JSON.stringify([column.name, result.id]);
      const explain = () => {
        picked = { column: column.name, video: result.id };
        draw();
        root.focus({ preventScroll: true });
        why.node.scrollIntoView({ block: "nearest", behavior: "smooth" });
      };
      const row = kept.get(key) ?? resultRow(kernel, result, choose, explain);
      rows.set(key, row);
      row.score.replaceChildren(scoreBar(result, column.results[0].score), digits(result.score));
      row.node.classList.toggle("vl-picked", result === chosen);
      return row.node;
    });
    const settings = column.sliders.map((name) => `${SLIDERS[name].symbol} = ${shown[name]}`);
    const nothing = column.problem || "It finds nothing related to this video.";
    return element(
      "section.vl-column",
      { ariaLabel: column.name },
      element("div.vl-name", {}, element("b", {}, column.name), " ", element("span.vl-muted", {}, settings.join(", "))),
      items.length ? element("ol", {}, ...items) : element("p.vl-muted", {}, nothing),
    );
  }

  function draw() {
    const shown = model.get("_shown");
    if (shown.query.id !== drawn) {
      drawn = shown.query.id;
      picked = { column: picked.column };
      const about = element("div.vl-muted", {}, `Query ${drawn}`);
      const title = element("div.vl-title", { title: shown.query.title }, shown.query.title);
      refill(query, player(kernel, shown.query), element("div.vl-text", {}, about, title, back));
    }
    const filled = shown.columns.filter((column) => column.results.length);
    const column =
      filled.find(({ name }) => name === picked.column) ??
      filled.find(({ sliders }) => sliders.includes("omega")) ??
      filled[0];
    const result = column?.results.find(({ id }) => id === picked.video) ?? column?.results[0];
    const kept = rows;
    const clips = [...lists.querySelectorAll("video")];
    rows = new Map();
    lists.replaceChildren(...shown.columns.map((one) => drawColumn(shown, one, result, kept)));
    release(clips, lists);
    const signals = new Set(shown.columns.flatMap((one) => one.notes));
    notes.textContent = [`data: ${shown.data}`, ...signals].join(" · ");
    why.show(shown.query, column, result);
    markBusy();
  }

  function markBusy() {
    const shown = model.get("_shown");
    const stale = Object.entries({ video: shown.query.id, omega: shown.omega, k: shown.k });
    lists.classList.toggle("vl-busy", stale.some(([name, value]) => model.get(name) !== value));
    back.hidden = !visited.length;
  }

  const used = (name) => model.get("_shown").columns.some(({ sliders }) => sliders.includes(name));
  const sliders = Object.keys(SLIDERS).filter(used).map((name) => slider(model, name, change));
  const head = element("div.vl-head", {}, query, element("div.vl-sliders", {}, ...sliders));
  const main = element("div.vl-main", {}, head, lists, notes);
  root.append(finder(kernel, choose), element("div.vl-body", {}, main, why.node));
  model.on("change:_shown", draw);
  for (const name of ["video", "omega", "k"]) model.on(`change:${name}`, markBusy);
  draw();
  return () => refill(root);
}

export default { render };
