const KEY_LABELS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space" };
const TEXT_INPUT_SELECTOR = "textarea, select, [contenteditable=true], input:not([type=checkbox])";

/** Return whether the focus is nowhere, or on a control of the app around `el` that takes no text. */
function canTakeFocus(el) {
  const focused = document.activeElement;
  if (!focused || focused === document.body) return true;
  const outermostPanel = el.closest(".wb:not(.wb *)");
  return outermostPanel?.contains(focused) && !focused.matches(TEXT_INPUT_SELECTOR);
}

function render({ model, el }) {
  const legend = model.get("legend");
  el.classList.add("wb-keys");
  el.tabIndex = 0;
  for (const [key, description] of Object.entries(legend)) {
    el.append(createElement("span", {}, createElement("kbd", {}, KEY_LABELS[key] ?? key.toUpperCase()), description));
  }

  const findPanel = (node) => node.closest?.(".wb");
  function handleKeyDown(event) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (!(key in legend) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!findPanel(el)?.contains(event.target) || event.target.matches(TEXT_INPUT_SELECTOR)) return;
    consumeEvent(event);
    if (!event.repeat) model.send({ key });
  }
  // A click on static text leaves the focus outside the panel, which disables the shortcuts.
  function handleClick(event) {
    const panel = findPanel(el);
    if (!panel?.contains(event.target) || panel.contains(document.activeElement)) return;
    el.focus({ preventScroll: true });
  }
  window.addEventListener("keydown", handleKeyDown, true);
  window.addEventListener("click", handleClick);

  const visibilityObserver = new ResizeObserver(() => {
    if (!el.offsetWidth) return;
    visibilityObserver.disconnect();
    if (canTakeFocus(el)) el.focus({ preventScroll: true });
  });
  if (model.get("autofocus")) visibilityObserver.observe(el);

  return () => {
    window.removeEventListener("keydown", handleKeyDown, true);
    window.removeEventListener("click", handleClick);
    visibilityObserver.disconnect();
  };
}

export default { render };
