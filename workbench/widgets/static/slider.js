/** An invisible native range input handles the pointer and keys above a custom track. */
function render({ model, el }) {
  const name = model.get("name");
  const range = createElement("input", { type: "range", min: 0, step: 1, "aria-label": name });
  const textInput = createElement("input", { type: "text", inputmode: "decimal", "aria-label": `${name}, exactly` });
  const track = createElement("div", { class: "wb-track" }, range, createElement("i"), createElement("b"));
  const setValue = (value) => (model.set("value", value), model.save_changes());

  function renderValue() {
    const [stops, value] = [model.get("stops"), model.get("value")];
    const upperIndex = stops.findIndex((stop) => stop >= value);
    const interpolate = (upperIndex, low, high) => upperIndex - (high - value) / (high - low);
    const position = upperIndex < 0 ? stops.length - 1 : upperIndex && interpolate(upperIndex, stops[upperIndex - 1], stops[upperIndex]);
    range.max = stops.length - 1;
    range.value = Math.round(position);
    range.setAttribute("aria-valuetext", value);
    textInput.value = value;
    el.style.setProperty("--at", position / Math.max(1, stops.length - 1));
    el.style.setProperty("--stops", stops.length);
  }

  range.addEventListener("input", () => setValue(model.get("stops")[range.value]));
  textInput.addEventListener("change", () => {
    const [stops, value] = [model.get("stops"), Number(textInput.value.replace(",", ".").trim() || NaN)];
    if (Number.isFinite(value)) setValue(Math.min(stops.at(-1), Math.max(stops[0], value)));
    renderValue();
  });
  // In JupyterLab, Enter alone does not fire a change event.
  textInput.addEventListener("keydown", (event) => event.key === "Enter" && textInput.dispatchEvent(new Event("change")));
  el.classList.add("wb-slider");
  el.append(createElement("span", {}, model.get("label")), track, textInput);
  observeTrait(model, "stops", renderValue);
  model.on("change:value", renderValue);
}

export default { render };
