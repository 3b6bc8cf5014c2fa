// The explorer's page: the finder, the query with its sliders, and a column for each method.

const SLIDERS = {
  omega: { symbol: "ω", meaning: "social weight", min: 0, max: 1, step: 0.01, sendOn: "input" },
  // A new k partitions the users again, so it waits until the handle is let go.
  k: { symbol: "k", meaning: "sub-communities", min: 1, max: 200, step: 1, sendOn: "change" },
};

function slider(name, change) {
  const { symbol, meaning, min, max, step, sendOn } = SLIDERS[name];
  const input = element("input", { type: "range", min, max, step, ariaLabel: name });
  const value = element("output");
  let followed;
  input.addEventListener("input", () => (value.textContent = input.value));
  input.addEventListener(sendOn, () => change(name, (followed = input.valueAsNumber)));
  /** Take the kernel's value, but leave alone a handle that is on its way to another. */
  function follow(shown) {
    if (shown[name] === followed) return;
    followed = shown[name];
    input.max = Math.max(input.max, followed);
    value.textContent = input.value = followed;
  }
  const words = element("span", {}, element("b", {}, symbol), " ", element("span.vl-muted", {}, meaning));
  return { node: element("label.vl-slider", {}, words, input, value), follow };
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

/** A method's list. Its rows outlast a drawing, so that a clip plays on while omega moves. */
function columnView(kernel, name, choose, explain) {
  const settings = element("span.vl-muted");
  const doing = element("span.vl-muted");
  const working = element("div.vl-working", {}, element("progress", { ariaLabel: `${name} is at work` }), doing);
  const list = element("ol");
  const problem = element("p.vl-muted");
  const heading = element("div.vl-name", {}, element("b", {}, name), " ", settings);
  let rows = new Map();

  function draw(column, chosen) {
    const kept = rows;
    rows = new Map(column.results.map((one) => [one.id, kept.get(one.id) ?? resultRow(kernel, one, choose, () => explain(name, one.id))]));
    const longest = Math.max(...column.results.map(barLength));
    for (const result of column.results) {
      rows.get(result.id).score.replaceChildren(scoreBar(result, longest), digits(result.score));
      rows.get(result.id).node.classList.toggle("vl-picked", result === chosen);
    }
    // A row that is put back between the press and the release of a button loses the click.
    if (JSON.stringify([...rows.keys()]) !== JSON.stringify([...kept.keys()])) {
      refill(list, ...[...rows.values()].map((row) => row.node));
    }
    const values = Object.entries(column.settings).map(([slider, value]) => `${SLIDERS[slider].symbol} = ${value}`);
    settings.textContent = values.join(", ");
    problem.textContent = column.problem;
    doing.textContent = column.progress || "Working…";
    working.hidden = !column.working;
    list.classList.toggle("vl-busy", column.working);
  }
  return { node: element("section.vl-column", { ariaLabel: name }, heading, working, list, problem), draw };
}

function render({ model, el }) {
  const root = rootIn(el, "vl-explorer");
  const trouble = element("p.vl-problem", { role: "alert", hidden: true });
  const complain = (words) => Object.assign(trouble, { textContent: words, hidden: !words });
  const busy = element("p.vl-problem", { role: "status", hidden: true }, BUSY);
  const lost = () => {
    complain(GONE);
    root.classList.add("vl-gone");
  };
  const kernel = connect(model, lost, (waits) => (busy.hidden = !waits));
  const why = whyPanel(kernel);
  const query = element("div.vl-query");
  const notes = element("p.vl-muted");
  const back = element("button.vl-button", { onclick: goBack }, "Back");
  const visited = [];
  const returning = new Set();
  let picked = {};
  let drawn;
  let changing = 0;

  async function change(name, value) {
    changing++;
    complain("");
    lists.classList.add("vl-busy");
    await kernel.ask("set", { name, value }).catch((error) => complain(error.message));
    lists.classList.toggle("vl-busy", --changing > 0);
    draw();
  }

  function choose(video) {
    root.focus({ preventScroll: true });
    change("video", video);
  }

  function goBack() {
    if (!visited.length) return;
    returning.add(visited.at(-1));
    choose(visited.pop());
  }

  function explain(column, video) {
    picked = { column, video };
    draw();
    // The panel and the lists stand side by side, and are no taller than the window.
    body.scrollIntoView({ block: "nearest" });
  }

  function draw() {
    const shown = model.get("_shown");
    if (shown.query.id !== drawn) {
      // Every change of query comes past here, also one that was made from Python.
      if (drawn !== undefined && !returning.delete(shown.query.id)) visited.push(drawn);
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
    shown.columns.forEach((one, at) => views[at].draw(one, result));
    if (!changing) for (const one of sliders) one.follow(shown);
    const signals = new Set(shown.columns.flatMap((one) => one.notes));
    notes.textContent = [`data: ${shown.data}`, ...signals].join(" · ");
    back.hidden = !visited.length;
    why.show(shown.query, column, result, filled.length);
  }

  const { columns } = model.get("_shown");
  const views = columns.map(({ name }) => columnView(kernel, name, choose, explain));
  const used = (name) => columns.some((column) => column.sliders.includes(name));
  const sliders = Object.keys(SLIDERS).filter(used).map((name) => slider(name, change));
  const lists = element("div.vl-lists", {}, ...views.map((view) => view.node));
  const head = element("div.vl-head", {}, query, element("div.vl-sliders", {}, ...sliders.map((one) => one.node)));
  const body = element("div.vl-body", {}, element("div.vl-main", {}, trouble, busy, head, lists), why.node);
  root.append(finder(kernel, choose), body, notes);
  model.on("change:_shown", draw);
  draw();
  // A column would wait for ever on a kernel that died in the middle of its fit.
  const watch = setInterval(() => model.get("_shown").columns.some((one) => one.working) && kernel.check(), 2000);
  return () => {
    clearInterval(watch);
    refill(root);
  };
}

export default { render };
