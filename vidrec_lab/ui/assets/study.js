// The form in JupyterLab, where the kernel keeps the answers.

/** Running the cell leaves the focus on the next one, where a grade's key is a command. */
function takeFocus(root, target) {
  const watcher = new ResizeObserver(() => {
    if (!root.offsetHeight) return;
    watcher.disconnect();
    const active = document.activeElement;
    const writing = active?.isContentEditable ? active.textContent : active?.value;
    if (writing) return;
    target.focus({ preventScroll: true });
    root.scrollIntoView({ block: "nearest" });
  });
  watcher.observe(root);
}

function render({ model, el }) {
  const kernel = connect(model);
  const root = rootIn(el, "vl-form");
  const store = {
    grades: (rater) => kernel.ask("grades", { rater }),
    rate: (rater, query, video, grade) => kernel.ask("rate", { rater, query, video, grade }),
    kept: "saved",
    finished: "",
    keys: root,
  };
  root.addEventListener("focusin", (event) => root.contains(event.relatedTarget) || store.changed?.());
  root.append(element("p.vl-muted", {}, WAITING));
  kernel.ask("open", {}).then(
    async ({ questions, rater }) => takeFocus(root, await study(root, questions, kernel, store, rater)),
    (error) => refill(root, element("p.vl-problem", {}, error.message)),
  );
  return () => refill(root);
}

export default { render };
