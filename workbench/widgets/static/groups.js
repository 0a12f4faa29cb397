const DEPTHS = [0, 1, 2, 3];
const formatTypoCount = (depth) => (depth ? `${depth} typo${depth > 1 ? "s" : ""}` : "exact");

function render({ model, el }) {
  let focusKey = null;

  /** Create a control that sends `edit` and regains the focus after a re-render. */
  function createControl(name, label, edit, attributes = {}, ...children) {
    const key = JSON.stringify(edit);
    const sendEdit = ({ target }) => {
      focusKey = key;
      const value = target.type === "checkbox" ? target.checked : target.value;
      model.send({ ...edit, value, of: model.get("drawing").of });
    };
    const event = name === "button" ? "onclick" : "onchange";
    return createElement(name, { ...attributes, "aria-label": label, "data-key": key, [event]: sendEdit }, ...children);
  }

  function createAddMenu(prompt, label, path) {
    const options = model.get("columns").map((name) => createElement("option", { value: name }, name));
    const placeholder = createElement("option", { selected: true, disabled: true }, prompt);
    // On a closed select, an arrow or a letter key would add a field immediately.
    const onkeydown = (event) => {
      if (!/^(Arrow(Up|Down)|\w)$/.test(event.key) || event.ctrlKey || event.metaKey) return;
      consumeEvent(event);
      event.target.showPicker();
    };
    return createControl("select", label, { action: "add", ...path }, { class: "wb-adder", onkeydown }, placeholder, ...options);
  }

  function renderField([name, depth], path) {
    const depths = [...new Set([...DEPTHS, depth])];
    const options = depths.map((item) => createElement("option", { value: item, selected: item === depth }, formatTypoCount(item)));
    return createElement(
      "div",
      { class: "wb-field" },
      createElement("span", { title: name }, name),
      createControl("select", `Typos allowed in ${name}`, { action: "depth", ...path }, { class: depth && "wb-fuzzy" }, ...options),
      createControl("button", `Remove ${name}`, { action: "remove", ...path }, { class: "wb-close" }, "×"),
    );
  }

  function renderGroup({ required, fields }, path) {
    const names = fields.map(([name]) => name).join(" + ");
    const checkbox = createControl("input", `Require ${names}`, { action: "require", ...path }, { type: "checkbox", checked: required });
    return createElement(
      "div",
      { class: required ? "wb-group wb-required" : "wb-group" },
      ...fields.map((item, index) => renderField(item, { ...path, field: index })),
      createElement("footer", {}, createElement("label", {}, checkbox, "Required"), createAddMenu("+ field", `Add a field to ${names}`, path)),
    );
  }

  function renderDirective({ groups, meaning }, index) {
    const path = { directive: index };
    const removeButton = createControl("button", `Remove directive ${index + 1}`, { action: "drop", ...path }, { class: "wb-link" }, "Remove");
    return createElement(
      "section",
      { "aria-label": `Directive ${index + 1}` },
      createElement("header", {}, index > 0 && createElement("span", { class: "wb-badge wb-info" }, "or"), createElement("p", {}, meaning), removeButton),
      createElement(
        "div",
        { class: "wb-group-list" },
        ...groups.map((group, groupIndex) => renderGroup(group, { ...path, group: groupIndex })),
        createAddMenu("+ group", `Add a group to directive ${index + 1}`, { ...path, group: groups.length }),
      ),
    );
  }

  function renderAddDirective(count) {
    const path = { directive: count, group: 0 };
    if (count) return createAddMenu("+ alternative directive", "Add an alternative directive", path);
    const advice = "Choose a field on which two rows must agree, or have directives suggested.";
    const firstMenu = createAddMenu("+ first field", "Add the first field", path);
    return createElement("div", { class: "wb-empty" }, createElement("strong", {}, "No directive yet"), createElement("p", {}, advice), firstMenu);
  }

  el.classList.add("wb-groups");
  el.dataset.lmSuppressShortcuts = true;
  observeTrait(model, "drawing", ({ directives = [] }) => {
    const focused = el.contains(document.activeElement);
    el.replaceChildren(...directives.map(renderDirective), renderAddDirective(directives.length));
    const controls = [...el.querySelectorAll("[data-key]")];
    if (focused) (controls.find((item) => item.dataset.key === focusKey) ?? controls.at(-1)).focus();
  });
}

export default { render };
