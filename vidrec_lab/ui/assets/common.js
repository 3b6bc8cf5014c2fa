// Building blocks of the explorer, the form and the static page.
// Titles and names only ever enter a page as text nodes, never as markup.

/** `element("button.a.b", { onclick }, ...children)` */
function element(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.filter(Boolean));
  return node;
}

function rootIn(parent, kind) {
  const root = element(`div.vl.${kind}.mathjax_ignore.tex2jax_ignore`, { tabIndex: -1 });
  parent.append(root);
  return root;
}

const WAITING = "Waiting for the kernel. If it has restarted, run this cell again.";
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// `media` has `still(id, time)` and `clip(id)`, which promise addresses.

/** A frame of a video, fetched once it scrolls into view. */
function picture(media, id, time) {
  const image = element("img", { alt: "", draggable: false });
  const watcher = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    media.still(id, time).then(
      (address) => {
        image.onload = image.onerror = () => URL.revokeObjectURL(address);
        image.src = address;
      },
      (error) => (image.title = error.message),
    );
  });
  watcher.observe(image);
  return image;
}

/** A video's still, if it has one. If it has a clip too, a click fetches that and plays it in place. */
function player(media, card) {
  if (!card.still) return null;
  if (!card.clip) return element("div.vl-player.vl-frame", {}, picture(media, card.id));
  const badge = element("span.vl-badge");
  const label = { title: "Play", ariaLabel: `Play ${card.title}` };
  const button = element("button.vl-play", label, picture(media, card.id), badge);
  const frame = element("div.vl-player", {}, button);
  const failed = (message) => {
    button.disabled = false;
    badge.textContent = "";
    frame.replaceChildren(button, element("span.vl-problem", {}, message));
  };
  button.onclick = async () => {
    // A button that leaves the page would take the keyboard's focus with it.
    frame.closest(".vl").focus({ preventScroll: true });
    button.disabled = true;
    badge.textContent = "Loading…";
    try {
      const src = await media.clip(card.id);
      if (!frame.isConnected) return URL.revokeObjectURL(src);
      const video = element("video", { src, controls: true, autoplay: true, playsInline: true });
      video.onerror = () => failed("This clip could not be played.");
      video.onplay = () => {
        for (const other of document.querySelectorAll(".vl video")) {
          if (other !== video) other.pause();
        }
      };
      frame.replaceChildren(video);
    } catch (error) {
      failed(error.message);
    }
  };
  return frame;
}

/** Free those of the clips that are no longer within `parent`. */
function release(clips, parent) {
  for (const video of clips.filter((video) => !parent.contains(video))) {
    video.onerror = null;
    URL.revokeObjectURL(video.src);
  }
}

function refill(parent, ...children) {
  const clips = [...parent.querySelectorAll("video")];
  parent.replaceChildren(...children.filter(Boolean));
  release(clips, parent);
}
