// The rating form, the same in JupyterLab and on the static page.
// `store` has `resume(rater)`, which promises [query, video, grade] rows, `rate(rater, query, video,
// grade)`, which resolves once the answer is kept, and the words `kept` and `finished`.

const tidyName = (typed) => typed.normalize("NFC").trim().replace(/\s+/g, " ");
const pairKey = (query, video) => JSON.stringify([query, video]);

/** FNV-1a, with MurmurHash3's last step to spread the bits. */
function hash(...parts) {
  let bits = 0x811c9dc5;
  for (const letter of JSON.stringify(parts)) bits = Math.imul(bits ^ letter.codePointAt(0), 0x01000193);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** The rater's own order of sources, and of candidates within each. It is the same on every visit. */
function shuffled(pairs, rater, seed) {
  const place = (...ids) => hash(seed, rater.toLowerCase(), ...ids);
  return pairs
    .map((pair) => ({ pair, source: place(pair[0]), candidate: place(...pair) }))
    .sort((one, other) => one.source - other.source || one.candidate - other.candidate)
    .map(({ pair }) => pair);
}

function videoPane(role, media, cards) {
  const node = element(`section.vl-pane.vl-${role.toLowerCase()}`);
  function show(id) {
    if (node.dataset.video === id) return;
    node.dataset.video = id;
    const card = cards.get(id);
    refill(
      node,
      element("div.vl-heading", {}, role),
      player(media, card),
      element("p.vl-name", {}, card.title),
      element("p.vl-muted", {}, card.about),
    );
  }
  return { node, show };
}

function ratingForm(root, questions, media, store, rater, earlier, leave) {
  const cards = new Map(questions.cards.map((card) => [card.id, card]));
  const pairs = shuffled(questions.pairs, rater, questions.seed);
  const grades = new Map(earlier.map(([query, video, grade]) => [pairKey(query, video), grade]));
  const gradeOf = (pair) => grades.get(pairKey(...pair));
  const panes = ["Source", "Candidate"].map((role) => videoPane(role, media, cards));
  const bar = element("progress", { max: pairs.length });
  const [done, place] = [element("span.vl-done"), element("span.vl-muted.vl-place")];
  const status = element("p.vl-status", { role: "status" });
  const finished = element("p.vl-finished", {}, `Every pair is rated. Thank you! ${store.finished}`);
  let at = 0;
  let saving = false;

  const button = (kind, onclick, ...children) => element(`button.vl-button${kind}`, { onclick }, ...children);
  const choices = questions.choices.map(([key, grade, label]) =>
    // The second half of a double click would rate a pair that nobody has seen.
    button(".vl-choice", (click) => click.detail < 2 && answer(grade), element("kbd", {}, key), label),
  );

  function say(words, problem = false) {
    status.textContent = words;
    status.classList.toggle("vl-problem", problem);
  }

  function go(to) {
    if (saving) return;
    at = (to + pairs.length) % pairs.length;
    panes.forEach((pane, side) => pane.show(pairs[at][side]));
    const grade = gradeOf(pairs[at]);
    choices.forEach((choice, n) => (choice.ariaPressed = String(questions.choices[n][1] === grade)));
    bar.value = pairs.filter(gradeOf).length;
    done.textContent = `${bar.value} of ${pairs.length} rated`;
    place.textContent = `Pair ${at + 1}${grade ? `, which you graded ${grade}` : ""}`;
    finished.hidden = bar.value < pairs.length;
  }

  function goToUnrated() {
    const ahead = [...pairs.slice(at), ...pairs.slice(0, at)];
    go(at + Math.max(0, ahead.findIndex((pair) => !gradeOf(pair))));
  }

  async function answer(grade) {
    if (saving) return;
    saving = true;
    root.focus({ preventScroll: true });
    const [query, video] = pairs[at];
    say("Saving…");
    const slow = setTimeout(() => say("Not saved yet: the kernel is busy, or has stopped.", true), 5000);
    try {
      await store.rate(rater, query, video, grade);
    } catch (error) {
      return say(`Not saved: ${error.message}`, true);
    } finally {
      clearTimeout(slow);
      saving = false;
    }
    grades.set(pairKey(query, video), grade);
    const before = at;
    goToUnrated();
    say(`Pair ${before + 1} is ${store.kept}.${pairs[at][0] === query ? "" : " The source video has changed."}`);
  }

  root.onkeydown = (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const choice = questions.choices.find(([key]) => key === event.key.toLowerCase());
    const step = event.target.tagName !== "VIDEO" && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (choice) answer(choice[1]);
    else if (step) go(at + step);
    else return;
    event.preventDefault();
  };

  refill(
    root,
    element("div.vl-row", {}, element("b", {}, rater), bar, done, ...(store.tools?.(rater) ?? []), button("", leave, "Change rater")),
    finished,
    element("div.vl-panes", {}, ...panes.map((pane) => pane.node)),
    element("p.vl-question", {}, questions.question),
    element("div.vl-row.vl-centred", {}, ...choices),
    element(
      "div.vl-row.vl-centred",
      {},
      button("", () => go(at - 1), "Previous"),
      place,
      button("", () => go(at + 1), "Next"),
      button("", goToUnrated, "To an unrated pair"),
    ),
    status,
  );
  goToUnrated();
}

/** Ask who is rating, unless `known` says so, and carry on where that rater stopped. */
function study(root, questions, media, store, known = "") {
  const name = element("input", { type: "text", ariaLabel: "Your name", placeholder: "Your name", value: known });
  const problem = element("p.vl-problem");

  async function start() {
    const rater = tidyName(name.value);
    if (!rater) return;
    try {
      const earlier = await store.resume(rater);
      ratingForm(root, questions, media, store, rater, earlier, () => study(root, questions, media, store));
    } catch (error) {
      problem.textContent = error.message;
    }
  }

  const begin = () => start().then(() => (name.isConnected ? name : root).focus({ preventScroll: true }));
  name.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && begin());
  root.onkeydown = null;
  const task =
    `You will see ${counted(questions.pairs.length, "pair")} of videos. ` +
    "You can stop at any time, and carry on later under the same name.";
  refill(
    root,
    element("p.vl-question", {}, questions.question),
    element("p.vl-centred", {}, task),
    element("div.vl-row.vl-centred", {}, name, element("button.vl-button", { onclick: begin }, "Start")),
    problem,
  );
  return start();
}
