// Requests to the widget's Python side (widget.py).

const GONE = "The kernel has restarted or stopped. Run this cell again.";
const BUSY = "Waiting for the kernel, which is busy with a cell. Your clicks count once that has finished.";

/** `lost` hears of it when the kernel turns out to be gone, and `busy` whether it is keeping us waiting. */
function connect(model, lost = () => {}, busy = () => {}) {
  const waiting = new Map();
  // Every view of a widget, in any tab, hears every reply.
  const view = Math.random().toString(36).slice(2);
  let sent = 0;
  let watch;
  let silence;
  function heard() {
    silence = void clearTimeout(silence);
    busy(false);
  }
  model.on("msg:custom", (reply, buffers) => {
    if (reply.heard) return heard();
    const request = waiting.get(reply.ticket);
    if (!request) return;
    waiting.delete(reply.ticket);
    if ("error" in reply) request.reject(new Error(reply.error));
    else request.resolve(buffers?.[0] ?? reply.value);
  });

  function send(message) {
    clearTimeout(watch);
    try {
      model.send(message);
      if (message.ticket) silence ??= setTimeout(() => busy(true), 1000);
      // A kernel that dies in the middle of a request says nothing, but the next message fails.
      watch = setTimeout(() => waiting.size && check(), 2000);
    } catch {
      for (const request of waiting.values()) request.reject(new Error(GONE));
      waiting.clear();
      heard();
      lost();
    }
  }
  const check = () => send({ name: "check" });

  const ask = (name, values) =>
    new Promise((resolve, reject) => {
      const ticket = `${view}-${sent++}`;
      waiting.set(ticket, { resolve, reject });
      send({ ticket, name, arguments: values });
    });
  const address = (type) => (bytes) => URL.createObjectURL(new Blob([bytes], { type }));
  return {
    ask,
    check,
    still: (video, time) => ask("still", { video, time }).then(address("image/jpeg")),
    clip: (video) => ask("clip", { video }).then(address("video/mp4")),
  };
}

// JupyterLab takes a key such as 1 for a command, and at any key it moves the focus to the cell. So
// plain keys stop at the widget, and those that save or run get through. This runs before it looks.
function filterShortcuts(event) {
  const forJupyter = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
  const root = event.target.closest?.(".vl");
  root?.toggleAttribute("data-lm-suppress-shortcuts", !forJupyter);
  if (root) root.parentNode.onkeydown = forJupyter ? null : () => event.stopPropagation();
}
addEventListener("keydown", filterShortcuts, true);
