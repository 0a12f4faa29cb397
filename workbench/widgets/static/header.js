function saveFile(name, chunks) {
  const url = URL.createObjectURL(new Blob(chunks, { type: "application/octet-stream" }));
  createElement("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

/** Suppress JupyterLab's shortcuts for unmodified keys pressed inside a panel. */
function suppressLabShortcuts({ target, ctrlKey, metaKey }) {
  if (target.closest?.(".wb")) target.toggleAttribute("data-lm-suppress-shortcuts", !ctrlKey && !metaKey);
}

/** Drop all but the first click of a double click, which would act on content that is not yet seen. */
function suppressRepeatedClick(event) {
  const { target, detail } = event;
  if (detail > 1 && target.closest?.(".wb") && !target.closest(".wb-pager")) consumeEvent(event);
}

/**
 * anywidget drops every later message to a widget whose module takes over 2 s to load, which
 * happens when the page is busy. Its timeout has no setting, so this lengthens it for its calls alone.
 */
function extendWidgetLoadTimeout() {
  const createTimeout = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (milliseconds) =>
    createTimeout(new Error().stack?.includes("anywidget") ? Math.max(milliseconds, 120_000) : milliseconds);
  return true;
}

globalThis.workbenchLoadTimeout ??= extendWidgetLoadTimeout();

function initialize({ model }) {
  window.addEventListener("click", (globalThis.workbenchClicks ??= suppressRepeatedClick), true);
  window.addEventListener("keydown", (globalThis.workbenchKeys ??= suppressLabShortcuts), true);
  let chunks = [];
  model.on("msg:custom", (message, buffers) => {
    if (message.event === "chunk") chunks.push(buffers[0]);
    if (message.event === "save") saveFile(message.name, chunks.splice(0));
  });
}

function createCloseButton(label, onclick) {
  return createElement("button", { class: "wb-close", "aria-label": label, onclick }, "×");
}

function renderTitleBar(model) {
  const title = createElement("h2");
  const subtitle = createElement("p");
  const onclick = () => model.send({ event: "code" });
  const copyButton = createElement("button", { class: "wb-small-button", onclick }, "Copy as Python");
  const bar = createElement("div", { class: "wb-title" }, createElement("div", {}, title, subtitle), copyButton);
  observeTrait(model, "title", (text) => ((title.textContent = text), (bar.hidden = !text)));
  observeTrait(model, "subtitle", (text) => (subtitle.textContent = text));
  observeTrait(model, "has_code", (hasCode) => (copyButton.hidden = !hasCode));
  return bar;
}

function renderCodeBox(model) {
  const box = createElement("div", { class: "wb-code", hidden: true });
  model.on("msg:custom", async ({ event, code }) => {
    if (event !== "code") return;
    const status = createElement("small", {}, "Select the code to copy it.");
    const closeButton = createCloseButton("Hide the code", () => (box.hidden = true));
    box.replaceChildren(closeButton, status, createElement("pre", { tabindex: 0 }, code));
    box.hidden = false;
    // The clipboard is unavailable without HTTPS or permission.
    const handleCopied = () => (status.textContent = "Copied to the clipboard.");
    await navigator.clipboard?.writeText(code).then(handleCopied, () => {});
  });
  return box;
}

function renderBanner(model) {
  const box = createElement("div");
  observeTrait(model, "banner", ({ text, tone, actions = [] }) => {
    box.hidden = !text;
    box.className = `wb-banner wb-note wb-${tone}`;
    box.setAttribute("role", tone === "bad" ? "alert" : "status");
    const closeButton = createCloseButton("Dismiss", () => model.send({ event: "dismiss" }));
    const createActionButton = (label) =>
      createElement("button", { class: "wb-small-button", onclick: () => model.send({ event: "action", label }) }, label);
    box.replaceChildren(createElement("span", {}, text ?? ""), ...actions.map(createActionButton), closeButton);
    if (tone === "bad") box.scrollIntoView({ block: "nearest" });
  });
  return box;
}

function renderProgress(model) {
  const text = createElement("span");
  const bar = createElement("progress", { "aria-label": "Progress" });
  const onclick = () => ((box.hidden = true), model.send({ event: "cancel" }));
  const cancel = createElement("button", { class: "wb-small-button", onclick }, "Cancel");
  const box = createElement("div", { class: "wb-progress", role: "status" }, text, bar, cancel);
  let hasAppeared = false;
  observeTrait(model, "progress", (state) => {
    box.hidden = !state.text;
    text.textContent = state.text ?? "";
    cancel.hidden = !state.cancellable;
    bar.value = state.share ?? 0;
    if (!state.share && hasAppeared) bar.removeAttribute("value");
    if (box.hidden) hasAppeared = false;
  });
  // An indeterminate bar animates, which would force repaints while it is still invisible.
  box.addEventListener("animationstart", () => {
    hasAppeared = true;
    if (!bar.value) bar.removeAttribute("value");
  });
  return box;
}

function render({ model, el }) {
  el.classList.add("wb-header");
  el.append(renderTitleBar(model), renderCodeBox(model), renderBanner(model), renderProgress(model));
  model.send({ event: "shown" });
}

export default { initialize, render };
