/** Create the theme toggle, which only the standalone app has. JupyterLab sets its own theme. */
function createThemeToggle() {
  const dataset = document.documentElement.dataset;
  function onclick() {
    dataset.wbTheme = dataset.wbTheme === "dark" ? "light" : "dark";
    localStorage.setItem("workbench-theme", dataset.wbTheme);
  }
  const label = "Switch between light and dark";
  return dataset.wbTheme && createElement("button", { class: "wb-theme", title: label, "aria-label": label, onclick });
}

function render({ model, el }) {
  const selectStep = (step) => (model.set("value", step), model.save_changes());
  const buttons = model.get("steps").map((step) => createElement("button", { onclick: () => selectStep(step) }, step));
  const subject = createElement("span", { class: "wb-subject" });
  const brand = createElement("strong", { class: "wb-brand" }, createElement("i"), createElement("i"), "workbench");
  el.classList.add("wb-steps");
  el.append(createElement("header", {}, brand, createElement("nav", { "aria-label": "Steps" }, ...buttons), subject, createThemeToggle()));

  observeTrait(model, "subject", (text) => (subject.textContent = subject.title = text));
  model.on("change:value", () => el.closest(".wb-app") && scrollTo(0, 0));
  observeTrait(model, "value", (step) => {
    for (const button of buttons) button.ariaCurrent = button.textContent === step ? "step" : null;
  });
}

export default { render };
