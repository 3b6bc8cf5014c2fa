// The form in JupyterLab, where the kernel keeps the answers.

function render({ model, el }) {
  const kernel = connect(model);
  const root = rootIn(el, "vl-form");
  const store = {
    resume: (rater) => kernel.ask("resume", { rater }),
    rate: (rater, query, video, grade) => kernel.ask("rate", { rater, query, video, grade }),
    kept: "saved",
    finished: "",
  };
  study(root, model.get("questions"), kernel, store, model.get("rater"));
  return () => refill(root);
}

export default { render };
