/** Create an element. String `children` become text nodes, so data is never parsed as markup. */
function createElement(name, attributes = {}, ...children) {
  const node = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value === true) node.setAttribute(key, "");
    else if (value !== false && value != null) node.setAttribute(key, value);
  }
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

/** Call `handleValue` with the value of `trait` now and after every change. */
function observeTrait(model, trait, handleValue) {
  model.on(`change:${trait}`, () => handleValue(model.get(trait)));
  handleValue(model.get(trait));
}

/** Prevent a handled `event` from also triggering a JupyterLab command. */
function consumeEvent(event) {
  event.preventDefault();
  event.stopPropagation();
}

