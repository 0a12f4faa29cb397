// A transparent textarea lies over a syntax-highlighted overlay that wraps identically.

const TOKEN_PATTERN = /(\/\/.*|'(?:[^'\\]|\\.)*'|`[^`]*`|^\s*[\w.-]+(?=\s*:(?!=))|:=|%\d+|[&;])/;

function getTokenType(token) {
  if (token.startsWith("//")) return "comment";
  if (token.startsWith("`")) return "column";
  return token.startsWith("'") ? "literal" : "name";
}

function highlightSyntax(text) {
  return text.split(TOKEN_PATTERN).map((part, index) => (index % 2 ? createElement("span", { class: `wb-${getTokenType(part)}` }, part) : part));
}

/** Return the nodes of `text` with the token at the 1-based `column` underlined. */
function underlineError(text, column) {
  const characters = [...text];
  const [prefix, suffix] = [characters.slice(0, column - 1).join(""), characters.slice(column - 1).join("")];
  const [word] = suffix.match(/^(`[^`]*`|[\p{L}\p{N}_]+|.|)/u);
  return [prefix, createElement("u", {}, word || " "), suffix.slice(word.length)];
}

function render({ model, el }) {
  const { name, placeholder, lines } = model.get("options");
  const input = createElement("textarea", { "aria-label": name, placeholder, spellcheck: "false", autocapitalize: "off" });
  const overlay = createElement("div", { class: "wb-copy", style: `min-height:${lines * 22 + 12}px` });
  const problem = createElement("div", { class: "wb-note wb-bad", role: "status" });
  let isStale = false;

  function renderBadge({ text, tone, key }) {
    const attributes = { class: `wb-badge wb-${tone}` };
    if (!key) return createElement("span", attributes, text);
    return createElement("button", { ...attributes, title: "Show these rows", onclick: () => model.send({ key }) }, text);
  }

  function renderOverlay() {
    const remarks = model.get("remarks");
    const badgesByLine = Map.groupBy(remarks.counts ?? [], (count) => count.line);
    const renderLine = (text, index) => {
      const hasError = !isStale && remarks.problem && remarks.line === index + 1;
      const nodes = hasError && remarks.column ? underlineError(text, remarks.column) : highlightSyntax(text);
      return createElement(
        "div",
        { class: hasError ? "wb-line wb-bad" : "wb-line", "data-number": index + 1 },
        createElement("span", { "aria-hidden": "true" }, ...nodes),
        createElement("span", { class: "wb-counts" }, ...(badgesByLine.get(index + 1) ?? []).map(renderBadge)),
      );
    };
    overlay.replaceChildren(...input.value.split("\n").map(renderLine));
    problem.textContent = remarks.problem ?? "";
    problem.hidden = !remarks.problem;
    input.setAttribute("aria-invalid", !problem.hidden);
    el.classList.toggle("wb-stale", isStale);
  }

  input.addEventListener("input", () => {
    model.set("value", input.value);
    model.save_changes();
  });
  // JupyterLab cancels line breaks and undo inside a cell, in a listener registered later.
  input.addEventListener("beforeinput", (event) => event.stopImmediatePropagation());
  el.classList.add("wb-editor");
  el.dataset.lmSuppressShortcuts = true;
  el.append(createElement("div", { class: "wb-editor-frame" }, createElement("div", {}, input, overlay)), problem);
  observeTrait(model, "value", (text) => {
    if (input.value !== text) input.value = text;
    isStale = true;
    renderOverlay();
  });
  observeTrait(model, "remarks", () => ((isStale = false), renderOverlay()));
}

export default { render };
