const CHUNK_BYTES = 4 << 20;

function render({ model, el }) {
  let resolveAcknowledgement = () => {};
  let currentFile = null;
  model.on("msg:custom", ({ accepted }) => resolveAcknowledgement(accepted));

  const input = createElement("input", { type: "file", accept: model.get("accept"), hidden: true });
  const chooseButton = createElement("button", { class: "wb-link", onclick: () => input.click() }, "choose one");
  const fullPrompt = [createElement("strong", {}, "Drop a file here, or ", chooseButton), createElement("p", {}, "CSV, Excel, Parquet, JSON, SQLite or DuckDB")];
  const compactButton = createElement("button", { class: "wb-link", onclick: () => input.click() }, "Upload a file");
  const prompt = createElement("div", {}, ...(model.get("compact") ? [compactButton] : fullPrompt));
  const name = createElement("strong");
  const bar = createElement("progress", { "aria-label": "Upload" });
  const cancel = createElement("button", { class: "wb-small-button", onclick: () => (currentFile = null) }, "Cancel");
  const progressView = createElement("div", { hidden: true }, name, bar, cancel);

  async function uploadFile(file) {
    if (!file || !progressView.hidden) return;
    currentFile = file;
    name.textContent = `Uploading ${file.name}`;
    [prompt.hidden, progressView.hidden] = [true, false];
    try {
      for (let start = 0; start === 0 || start < file.size; start += CHUNK_BYTES) {
        if (currentFile !== file) return model.send({ event: "cancel" });
        bar.value = start / (file.size || 1);
        const chunk = await file.slice(start, start + CHUNK_BYTES).arrayBuffer();
        const accepted = new Promise((resolve) => (resolveAcknowledgement = resolve));
        model.send({ event: "chunk", name: file.name, size: file.size, start }, undefined, [chunk]);
        if (!(await accepted)) return;
      }
    } finally {
      [prompt.hidden, progressView.hidden, input.value] = [false, true, ""];
    }
  }

  const createHoverHandler = (isOver) => (event) => (consumeEvent(event), el.classList.toggle("wb-over", isOver));
  el.addEventListener("dragover", createHoverHandler(true));
  el.addEventListener("dragleave", createHoverHandler(false));
  el.addEventListener("drop", (event) => (createHoverHandler(false)(event), uploadFile(event.dataTransfer.files[0])));
  el.addEventListener("click", (event) => event.target === el && input.click());
  input.addEventListener("change", () => uploadFile(input.files[0]));
  el.classList.add("wb-upload");
  el.classList.toggle("wb-compact", model.get("compact"));
  el.append(input, prompt, progressView);
}

export default { render };
