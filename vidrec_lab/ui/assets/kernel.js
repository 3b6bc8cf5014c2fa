// Requests to the widget's Python side (widget.py).

function connect(model) {
  const waiting = new Map();
  // Every view of a widget, in any tab, hears every reply.
  const view = Math.random().toString(36).slice(2);
  let sent = 0;
  model.on("msg:custom", (reply, buffers) => {
    const request = waiting.get(reply.ticket);
    if (!request) return;
    waiting.delete(reply.ticket);
    if ("error" in reply) request.reject(new Error(reply.error));
    else request.resolve(buffers?.[0] ?? reply.value);
  });
  const ask = (name, values) =>
    new Promise((resolve, reject) => {
      const ticket = `${view}-${sent++}`;
      waiting.set(ticket, { resolve, reject });
      model.send({ ticket, name, arguments: values });
    });
  const address = (type) => (bytes) => URL.createObjectURL(new Blob([bytes], { type }));
  return {
    ask,
    still: (video, time) => ask("still", { video, time }).then(address("image/jpeg")),
    clip: (video) => ask("clip", { video }).then(address("video/mp4")),
  };
}
