// Find a video by its title or id, or page through the thumbnails.

const FOUND_AT_ONCE = 8;

function finder(kernel, choose) {
  const label = "Find a video by title or id";
  const input = element("input", { type: "search", placeholder: label, ariaLabel: label });
  const count = element("span.vl-muted");
  const earlier = element("button.vl-button", { ariaLabel: "Earlier videos" }, "‹");
  const later = element("button.vl-button", { ariaLabel: "Later videos" }, "›");
  const strip = element("div.vl-found");
  let start = 0;
  let latest = 0;

  const tile = (card) =>
    element(
      "button.vl-tile",
      { title: card.title, onclick: () => choose(card.id) },
      card.still && picture(kernel, card.id),
      element("span.vl-title", {}, card.title),
    );

  async function show(from) {
    const request = ++latest;
    const asked = kernel.ask("find", { text: input.value, start: from, count: FOUND_AT_ONCE });
    const found = await asked.catch((error) => void (count.textContent = error.message));
    if (!found || request !== latest) return;
    start = from;
    const end = start + found.cards.length;
    count.textContent = found.total
      ? `${start + 1}–${end} of ${found.total.toLocaleString("en")}`
      : "No video matches";
    earlier.disabled = start === 0;
    later.disabled = end >= found.total;
    strip.replaceChildren(...found.cards.map(tile));
  }

  let typing;
  input.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => show(0), 150);
  };
  earlier.onclick = () => show(Math.max(0, start - FOUND_AT_ONCE));
  later.onclick = () => show(start + FOUND_AT_ONCE);
  show(0);
  return element("div", {}, element("div.vl-row", {}, input, earlier, later, count), strip);
}
