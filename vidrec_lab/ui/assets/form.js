// The rating form, the same in JupyterLab and on the static page. Its `store` has:
//   grades(rater)                     promises the rater's [query, video, grade] rows
//   rate(rater, query, video, grade)  resolves once the answer is kept
//   enter(rater), tools(rater, say)   optional: hears who is rating ("" for nobody); more buttons
//   kept, finished                    words for the rater
//   keys                              the element on which keys count
// The form sets `store.changed`, to be called when the answers may have changed elsewhere.

// No one judges a pair this soon after it appears, so such a press was meant for the one before.
const GLANCE_MS = 400;

const button = (kind, onclick, ...children) => element(`button.vl-button${kind}`, { onclick }, ...children);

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

function inView(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > Math.max(top, 0) && top < innerHeight;
}

function ratingForm(root, questions, media, store, rater, pairs, earlier) {
  const cards = new Map(questions.cards.map((card) => [card.id, card]));
  const byPair = (rows) => new Map(rows.map(([query, video, grade]) => [pairKey(query, video), grade]));
  const gradeOf = (pair) => grades.get(pairKey(...pair));
  const panes = ["Source", "Candidate"].map((role) => videoPane(role, media, cards));
  const bar = element("progress", { max: pairs.length });
  const [done, place] = [element("span.vl-done"), element("span.vl-muted.vl-place")];
  const status = element("p.vl-status", { role: "status" });
  const finished = element("p.vl-finished", {}, `Every pair is rated. Thank you! ${store.finished}`);
  const choices = questions.choices.map(([key, grade, label]) =>
    // The second half of a slow double click is not an answer either.
    button(".vl-choice", (click) => click.detail < 2 && answer(grade), element("kbd", {}, key), label),
  );
  let grades = byPair(earlier);
  let at = 0;
  let saving = false;
  let glancing = 0;
  let readings = 0;

  function say(words, problem = false) {
    status.textContent = words;
    status.classList.toggle("vl-problem", problem);
  }

  function go(to) {
    if (saving) return;
    at = (to + pairs.length) % pairs.length;
    panes.forEach((pane, side) => pane.show(pairs[at][side]));
    const given = questions.choices.find(([, grade]) => grade === gradeOf(pairs[at]));
    choices.forEach((choice, n) => (choice.ariaPressed = String(questions.choices[n] === given)));
    bar.value = pairs.filter(gradeOf).length;
    done.textContent = `${bar.value} of ${pairs.length} rated`;
    place.textContent = `Pair ${at + 1}${given ? `, which you rated “${given[2]}”` : ""}`;
    finished.hidden = bar.value < pairs.length;
  }

  function goToUnrated() {
    const ahead = [...pairs.slice(at), ...pairs.slice(0, at)];
    go(at + Math.max(0, ahead.findIndex((pair) => !gradeOf(pair))));
  }

  /** Take no answer for a moment, since the pair on show may not be the one that the rater saw. */
  function allowAGlance() {
    const lock = (timer) => {
      glancing = timer;
      for (const choice of choices) choice.ariaDisabled = String(Boolean(timer));
    };
    clearTimeout(glancing);
    lock(setTimeout(() => lock(0), GLANCE_MS));
  }

  /** Follow answers that another tab gave, or that were loaded or withdrawn. */
  async function refresh() {
    const reading = ++readings;
    const fresh = byPair(await store.grades(rater));
    if (reading !== readings || saving || !bar.isConnected) return;
    const lost = pairs.some((pair) => gradeOf(pair) && !fresh.has(pairKey(...pair)));
    const overtaken = !gradeOf(pairs[at]) && fresh.has(pairKey(...pairs[at]));
    grades = fresh;
    if (!lost && !overtaken) return go(at);
    if (lost) at = 0;
    goToUnrated();
    allowAGlance();
  }

  async function answer(grade) {
    if (saving || glancing) return;
    if (!inView(panes[1].node)) return panes[1].node.scrollIntoView({ block: "center" });
    saving = true;
    readings++;
    root.focus({ preventScroll: true });
    const [query, video] = pairs[at];
    say("Saving…");
    const slow = setTimeout(() => say(`Not saved yet. ${WAITING}`, true), 5000);
    try {
      await store.rate(rater, query, video, grade);
      grades.set(pairKey(query, video), grade);
      // The answer is kept, whether or not the others can be read.
      grades = await store.grades(rater).then(byPair, () => grades);
    } catch (error) {
      return say(`Not saved: ${error.message}`, true);
    } finally {
      clearTimeout(slow);
      saving = false;
    }
    const before = at;
    goToUnrated();
    allowAGlance();
    say(`Pair ${before + 1} is ${store.kept}.${pairs[at][0] === query ? "" : " The source video has changed."}`);
  }

  store.changed = () => refresh().catch((error) => say(error.message, true));
  store.keys.onkeydown = (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const choice = questions.choices.find(([key]) => key === event.key.toLowerCase());
    const step = event.target.tagName !== "VIDEO" && { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (choice) answer(choice[1]);
    else if (step) go(at + step);
    else return;
    event.preventDefault();
  };

  const leave = button("", () => askName(root, questions, media, store).focus(), "Change rater");
  refill(
    root,
    element("div.vl-row", {}, element("b", {}, rater), bar, done, ...(store.tools?.(rater, say) ?? []), leave),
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
    store.keys === root && element("p.vl-muted.vl-keys-off", {}, "The keys are off. Click in the form to use them."),
  );
  store.enter?.(rater);
  goToUnrated();
}

/** Ask who is rating, and return the box for the name. `complaint` says why the last name failed. */
function askName(root, questions, media, store, complaint = "") {
  const name = element("input", { type: "text", ariaLabel: "Your name", placeholder: "Your name" });
  const reply = element("div.vl-centred", {}, element("p.vl-problem", {}, complaint));

  async function start() {
    const rater = tidyName(name.value);
    if (!rater) return name.focus();
    const open = async () => (await study(root, questions, media, store, rater)).focus({ preventScroll: true });
    // Whatever is wrong with the name or the store, `open` will say it.
    const { length } = await store.grades(rater).catch(() => []);
    if (!length) return open();
    const another = () => {
      refill(reply, element("p", {}, "Please add to your name, so that your answers stay your own."));
      name.focus();
    };
    refill(
      reply,
      element("p", {}, `Someone called ${rater} has rated ${counted(length, "pair")}. Was that you?`),
      element("div.vl-row.vl-centred", {}, button(".vl-primary", open, "Yes, carry on"), button("", another, "No, someone else")),
    );
  }

  name.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && start());
  store.keys.onkeydown = store.changed = null;
  store.enter?.("");
  const task =
    `You will see ${questions.raters.length ? "up to " : ""}${counted(questions.size, "pair")} of videos, ` +
    `which takes ${questions.time}. Those that matter most come first. ` +
    "You can stop at any time, and carry on later under the same name.";
  refill(
    root,
    element("p.vl-question", {}, questions.question),
    element("p.vl-centred", {}, task),
    element("div.vl-row.vl-centred", {}, name, button("", start, "Start")),
    reply,
  );
  return name;
}

/** Carry on where the rater stopped, or ask for a name. Promises the element that wants the focus. */
async function study(root, questions, media, store, typed) {
  const rater = tidyName(typed);
  if (!rater) return askName(root, questions, media, store);
  try {
    ratingForm(root, questions, media, store, rater, pairsOf(rater, questions), await store.grades(rater));
    return root;
  } catch (error) {
    return askName(root, questions, media, store, error.message);
  }
}
