// Which pairs a rater gets, and in which order. A pair is [query, video, depth, rater or ""].

const tidyName = (typed) => typed.normalize("NFC").trim().replace(/\s+/g, " ");
const sameName = (one, other) => one.toLowerCase() === other.toLowerCase();
const pairKey = (query, video) => JSON.stringify([query, video]);

/** FNV-1a, with MurmurHash3's last step to spread the bits. */
function hash(...parts) {
  let bits = 0x811c9dc5;
  for (const letter of JSON.stringify(parts)) bits = Math.imul(bits ^ letter.codePointAt(0), 0x01000193);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/** Depth by depth, the rater's own order of sources and of candidates. It is the same on every visit. */
function pairsOf(rater, { pairs, raters, seed }) {
  if (raters.length && !raters.some((name) => sameName(name, rater))) {
    throw new Error(`This study is split among ${raters.join(", ")}. Give your name as it is written here.`);
  }
  const place = (...ids) => hash(seed, rater.toLowerCase(), ...ids);
  const own = pairs
    .filter(([, , , whose]) => !whose || sameName(whose, rater))
    .map(([query, video, depth]) => ({ query, video, depth, source: place(query), candidate: place(query, video) }))
    .sort((one, other) => one.depth - other.depth || one.source - other.source || one.candidate - other.candidate)
    .map(({ query, video }) => [query, video]);
  if (!own.length) throw new Error("The other raters have all of this study's pairs.");
  return own;
}
