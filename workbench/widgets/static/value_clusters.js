const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
/** Make leading, trailing, repeated and unusual whitespace visible. */
const revealWhitespace = (text) => text.replace(/^\s+|\s+$|\s{2,}|[^\S ]/g, (run) => "␣".repeat(run.length)) || "(empty)";

function render({ model, el }) {
  const sendEvent = (message) => model.send({ ...message, version: model.get("page").version });
  const createButton = (key, attributes, message, ...children) =>
    createElement("button", { "data-key": key, ...attributes, onclick: () => sendEvent(message) }, ...children);

  function renderValue({ index, text, count, excluded, is_canonical }, isAlone) {
    const name = createButton(
      `use ${index}`,
      { title: "Use this spelling", "aria-label": `Use ${text}`, disabled: excluded },
      { event: "use", index },
      createElement("span", {}, revealWhitespace(text)),
      createElement("small", {}, count.toLocaleString("en")),
    );
    const label = excluded ? `Put ${text} back` : `Leave ${text} out`;
    const toggle = createButton(`exclude ${index}`, { title: label, "aria-label": label }, { event: "exclude", index, value: !excluded }, excluded ? "+" : "×");
    return createElement("li", { class: excluded ? "wb-excluded" : is_canonical && "wb-canonical" }, name, !isAlone && toggle);
  }

  /** Create a row that keeps its inputs across updates, so that typing is never interrupted. */
  function createRow({ cluster, values }) {
    const checkbox = createElement("input", {
      type: "checkbox",
      "aria-label": `Accept ${values[0].text}`,
      onchange: () => sendEvent({ event: "accept", cluster, value: checkbox.checked }),
    });
    const input = createElement("input", {
      type: "text",
      spellcheck: "false",
      "aria-label": `New value for ${values[0].text}`,
      onchange: () => sendEvent({ event: "edit", cluster, value: input.value }),
    });
    const [list, total] = [createElement("ul"), createElement("span", { class: "wb-hint" })];
    const element = createElement("div", { role: "group", "aria-label": values[0].text }, checkbox, input, list, total);
    let previousValues, previousCanonical;

    function update({ canonical, accepted, row_count, hidden_count, values }) {
      checkbox.checked = accepted;
      if (document.activeElement !== input || canonical !== previousCanonical) input.value = input.title = canonical;
      previousCanonical = canonical;
      element.className = accepted ? "wb-value-cluster wb-accepted" : "wb-value-cluster";
      total.textContent = formatCount(row_count, "row");
      if (previousValues === (previousValues = JSON.stringify(values))) return;
      const focusKey = list.contains(document.activeElement) && document.activeElement.dataset.key;
      list.replaceChildren(...values.map((value) => renderValue(value, values.length === 1)));
      if (hidden_count) list.append(createButton("more", { class: "wb-link" }, { event: "expand", cluster }, `${hidden_count.toLocaleString("en")} more`));
      list.querySelector(`[data-key="${focusKey}"]`)?.focus();
    }
    return { element, update };
  }

  const headings = ["", "New value", "Spellings, with their rows", ""].map((text) => createElement("span", {}, text));
  const header = createElement("header", { class: "wb-value-cluster wb-hint" }, ...headings);
  const [body, position] = [createElement("div"), createElement("span", { class: "wb-hint" })];
  const previous = createButton("previous", { class: "wb-small-button" }, { event: "turn", by: -1 }, "Previous");
  const next = createButton("next", { class: "wb-small-button" }, { event: "turn", by: 1 }, "Next");
  let rows = [], rowsKey;
  el.classList.add("wb-value-clusters");
  el.dataset.lmSuppressShortcuts = true;
  el.append(header, body, createElement("footer", {}, position, previous, next));

  observeTrait(model, "page", ({ version, clusters = [], start = 0, total = 0 }) => {
    if (rowsKey !== (rowsKey = JSON.stringify([version, clusters.map(({ cluster }) => cluster)]))) {
      rows = clusters.map(createRow);
      body.replaceChildren(...rows.map(({ element }) => element));
    }
    clusters.forEach((cluster, index) => rows[index].update(cluster));
    position.textContent = `${(start + 1).toLocaleString("en")}–${(start + clusters.length).toLocaleString("en")} of ${formatCount(total, "group")}`;
    previous.disabled = start === 0;
    next.disabled = start + clusters.length >= total;
  });
}

export default { render };
