// Requests to the widget's Python side (widget.py).

const GONE = "The kernel has restarted or stopped. Run this cell again.";

/** `lost` hears of it when the kernel turns out to be gone. */
function connect(model, lost = () => {}) {
  const waiting = new Map();
  // Every view of a widget, in any tab, hears every reply.
  const view = Math.random().toString(36).slice(2);
  let sent = 0;
  let watch;
  model.on("msg:custom", (reply, buffers) => {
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
      // A kernel that dies in the middle of a request says nothing, but the next message fails.
      watch = setTimeout(() => waiting.size && check(), 2000);
    } catch {
      for (const request of waiting.values()) request.reject(new Error(GONE));
      waiting.clear();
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

// JupyterLab takes a key such as 1 for a command, and turns the cell into a heading. So plain keys
// are kept from it, and those that save or run get through. This runs before JupyterLab looks.
function filterShortcuts(event) {
  const forJupyter = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
  event.target.closest?.(".vl")?.toggleAttribute("data-lm-suppress-shortcuts", !forJupyter);
}
addEventListener("keydown", filterShortcuts, true);
