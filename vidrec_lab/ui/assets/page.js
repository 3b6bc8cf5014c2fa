// The form on the static page. The browser keeps the answers until the rater saves them as a file.

const FORMAT = "vidrec-lab answers 1";
const questions = JSON.parse(document.getElementById("questions").textContent);
const cardOf = new Map(questions.cards.map((card) => [card.id, card]));
const files = {
  still: async (id) => cardOf.get(id).still,
  clip: async (id) => cardOf.get(id).clip,
};

// An entry for each answer, so that two tabs never overwrite each other's work.
const entry = (...parts) => JSON.stringify([FORMAT, questions.collection, questions.scale, ...parts]);
const entryOf = (rater, ...pair) => entry(rater.toLowerCase(), ...pair);
const read = (key) => JSON.parse(localStorage.getItem(key));
const write = (key, value) => localStorage.setItem(key, JSON.stringify(value));
const keep = (rater, { query, video, grade, time, seen }) =>
  write(entryOf(rater, query, video), { query, video, grade, time, seen });

/** False for an answer from another export, in which one of its ids stood for another clip. */
const stillHolds = ({ query, video, seen }) =>
  [query, video].every((id, side) => (cardOf.get(id)?.seen ?? []).every((now, at) => !now || !seen?.[side][at] || now === seen[side][at]));

/** The entries of all of a rater's answers, those to the pairs of another export included. */
function entriesOf(rater) {
  const start = `${entryOf(rater).slice(0, -1)},`;
  return Object.keys(localStorage).filter((key) => key.startsWith(start)).sort();
}

const answersOf = (rater) => entriesOf(rater).map(read).filter(stillHolds);

/** Random tokens for the browsers that these answers came from. They tell two namesakes apart. */
function browsersOf(rater) {
  if (!read(entryOf(rater))) write(entryOf(rater), [crypto.getRandomValues(new Uint32Array(3)).join("-")]);
  return read(entryOf(rater));
}

function save(rater, say) {
  const { collection, scale } = questions;
  const answers = answersOf(rater);
  const saved = { format: FORMAT, collection, scale, rater, browsers: browsersOf(rater), answers };
  const href = URL.createObjectURL(new Blob([JSON.stringify(saved, null, 1)], { type: "application/json" }));
  element("a", { href, download: `answers-${rater}.json` }).click();
  say(`The saved file holds ${counted(answers.length, "answer")}.`);
}

function wellFormed(saved) {
  const grades = questions.choices.map(([, grade]) => grade);
  const isAnswer = (one) =>
    [one?.query, one?.video].every((id) => typeof id === "string") && grades.includes(one.grade) && Number.isInteger(one.time) &&
    [0, 1].every((side) => Array.isArray(one.seen?.[side] ?? (one.seen ? null : [])));
  const lists = [saved.answers, saved.browsers ?? []].every(Array.isArray);
  return typeof saved.rater === "string" && lists && saved.answers.every(isAnswer);
}

/** Add a saved file's answers to the rater's, and return what to tell them. */
async function load(rater, file) {
  const saved = await file.text().then(JSON.parse).catch(() => null);
  if (saved?.format !== FORMAT || saved.collection !== questions.collection || saved.scale !== questions.scale) {
    throw new Error(`${file.name} was not saved from this study.`);
  }
  if (!wellFormed(saved)) throw new Error(`${file.name} is damaged.`);
  if (!sameName(tidyName(saved.rater), rater)) throw new Error(`${file.name} holds the answers of ${saved.rater}, not of ${rater}.`);
  const [ours, theirs] = [browsersOf(rater), saved.browsers ?? []];
  const stranger = entriesOf(rater).length && theirs.length && !theirs.some((token) => ours.includes(token));
  if (stranger && !confirm(`${file.name} comes from another browser. Did you give those answers yourself?`)) {
    return "Nothing was loaded.";
  }
  write(entryOf(rater), [...new Set([...theirs, ...ours])]);
  for (const answer of saved.answers) {
    if (answer.time > (read(entryOf(rater, answer.query, answer.video))?.time ?? -1)) keep(rater, answer);
  }
  const asked = new Set(pairsOf(rater, questions).map((pair) => pairKey(...pair)));
  const others = saved.answers.filter(({ query, video }) => !asked.has(pairKey(query, video))).length;
  const beyond = ` This page does not ask about ${others} of them, but keeps them and saves them with the rest.`;
  return `Loaded ${counted(saved.answers.length, "answer")}.${others ? beyond : ""}`;
}

function erase(rater, say) {
  const entries = entriesOf(rater);
  if (!confirm(`Erase ${counted(entries.length, "answer")} of ${rater} from this browser? Saved files stay as they are.`)) return;
  // Without the token, whoever uses the name next does not pass for the same person.
  for (const key of [...entries, entryOf(rater)]) localStorage.removeItem(key);
  say(`Erased ${counted(entries.length, "answer")}.`);
  store.changed();
}

const store = {
  enter: (rater) => sessionStorage.setItem(entry(), rater),
  grades: async (rater) => answersOf(rater).map(({ query, video, grade }) => [query, video, grade]),
  async rate(rater, query, video, grade) {
    const time = Math.max(Date.now(), (read(entryOf(rater, query, video))?.time ?? 0) + 1);
    keep(rater, { query, video, grade, time, seen: [query, video].map((id) => cardOf.get(id).seen) });
  },
  tools(rater, say) {
    const picker = element("input", { type: "file", accept: ".json", hidden: true });
    picker.onchange = async () => {
      if (!picker.files.length) return;
      await load(rater, picker.files[0]).then(say, (error) => say(error.message, true));
      picker.value = "";
      store.changed();
    };
    return [
      button(".vl-primary", () => save(rater, say), "Save my answers"),
      button("", () => picker.click(), "Load saved answers"),
      button("", () => erase(rater, say), "Erase my answers"),
      picker,
    ];
  },
  kept: "kept in this browser",
  finished: "Now press “Save my answers”, and send the file to whoever gave you this page.",
  keys: document,
};

async function start(root) {
  // A page that opens its storage before Chromium has registered the page gets an empty one, which
  // silently keeps nothing. IndexedDB replies only after that, so any reply from it will do.
  await Promise.allSettled([indexedDB.databases?.()]);
  // Even listening for "storage" opens it.
  for (const event of ["storage", "focus"]) addEventListener(event, () => store.changed?.());
  const first = await study(root, questions, files, store, sessionStorage.getItem(entry()) ?? "");
  first.focus();
}

const root = rootIn(document.body, "vl-form");
start(root).catch((error) => root.append(`This browser does not let the page keep your answers: ${error.message}`));
