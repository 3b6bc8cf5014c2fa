// The form on the static page. The browser keeps the answers until the rater saves them as a file.

const FORMAT = "vidrec-lab answers 1";
const questions = JSON.parse(document.getElementById("questions").textContent);
const cardOf = new Map(questions.cards.map((card) => [card.id, card]));
const asked = new Set(questions.pairs.map((pair) => pairKey(...pair)));
const files = {
  still: async (id) => cardOf.get(id).still,
  clip: async (id) => cardOf.get(id).clip,
};

// An entry for each answer, so that two tabs never overwrite each other's work.
const entry = (...parts) => JSON.stringify([FORMAT, questions.collection, questions.scale, ...parts]);
const answerTo = (rater, query, video) => JSON.parse(localStorage.getItem(entry(rater.toLowerCase(), query, video)));
const answersOf = (rater) => questions.pairs.map((pair) => answerTo(rater, ...pair)).filter(Boolean);

function keep(rater, answer) {
  localStorage.setItem(entry(rater.toLowerCase(), answer.query, answer.video), JSON.stringify(answer));
}

function save(rater) {
  const { collection, scale } = questions;
  const saved = { format: FORMAT, collection, scale, rater, answers: answersOf(rater) };
  const href = URL.createObjectURL(new Blob([JSON.stringify(saved, null, 1)], { type: "application/json" }));
  element("a", { href, download: `answers-${rater}.json` }).click();
}

async function load(rater, file) {
  const saved = await file.text().then(JSON.parse).catch(() => null);
  if (saved?.format !== FORMAT || saved.collection !== questions.collection || saved.scale !== questions.scale) {
    return alert(`${file.name} was not saved from this study.`);
  }
  if (saved.rater.toLowerCase() !== rater.toLowerCase()) {
    return alert(`${file.name} holds the answers of ${saved.rater}, not of ${rater}.`);
  }
  for (const answer of saved.answers.filter(({ query, video }) => asked.has(pairKey(query, video)))) {
    if (answer.time > (answerTo(rater, answer.query, answer.video)?.time ?? -1)) keep(rater, answer);
  }
  location.reload();
}

const store = {
  async resume(rater) {
    sessionStorage.setItem(entry(), rater);
    return answersOf(rater).map(({ query, video, grade }) => [query, video, grade]);
  },
  async rate(rater, query, video, grade) {
    const time = Math.max(Date.now(), (answerTo(rater, query, video)?.time ?? 0) + 1);
    keep(rater, { query, video, grade, time });
  },
  tools(rater) {
    const picker = element("input", { type: "file", accept: ".json", hidden: true });
    picker.onchange = () => picker.files.length && load(rater, picker.files[0]);
    return [
      element("button.vl-button.vl-primary", { onclick: () => save(rater) }, "Save my answers"),
      element("button.vl-button", { onclick: () => picker.click() }, "Load saved answers"),
      picker,
    ];
  },
  kept: "kept in this browser",
  finished: "Now press “Save my answers”, and send the file to whoever gave you this page.",
};

const root = rootIn(document.body, "vl-form");
try {
  const rater = sessionStorage.getItem(entry()) ?? "";
  study(root, questions, files, store, rater).then(() => (root.querySelector("[type=text]") ?? root).focus());
} catch (error) {
  root.append(`This browser does not let the page keep your answers: ${error.message}`);
}
