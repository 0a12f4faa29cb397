const RENDER_DELAY_MILLISECONDS = 80;

function render({ model, el }) {
  el.hidden = true;
  const scrollToParent = () => el.parentElement?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  model.on("msg:custom", () => setTimeout(scrollToParent, RENDER_DELAY_MILLISECONDS));
}

export default { render };
