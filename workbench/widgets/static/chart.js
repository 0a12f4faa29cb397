const DRAG_THROTTLE_MILLISECONDS = 40;
const CONFIG = {
  background: "transparent",
  font: "system-ui, sans-serif",
  view: { stroke: null },
  mark: { color: "#3b82d6" },
  axis: { labelFontSize: 11, titleFontSize: 11, titleFontWeight: 500, labelLimit: 200 },
  legend: { labelFontSize: 11, titleFontSize: 11, titleFontWeight: 500 },
  range: { category: ["#3b82d6", "#e08a1e", "#1b9e8a", "#c86fa8", "#8994a5", "#c9531f"] },
};

/** Return a promise of the chart library, which the kernel sends once per page. */
function loadLibrary(model) {
  if (!globalThis.workbenchCharts) {
    let resolveLibrary;
    const loaded = new Promise((resolve) => (resolveLibrary = resolve));
    globalThis.workbenchCharts = { loaded, resolveLibrary };
    model.send({ event: "library" });
  }
  return globalThis.workbenchCharts.loaded;
}

const waitForPaint = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

function initialize({ model }) {
  model.on("msg:custom", ({ event }, buffers) => {
    if (event !== "library") return;
    const url = URL.createObjectURL(new Blob([buffers[0]], { type: "text/javascript" }));
    globalThis.workbenchCharts?.resolveLibrary(import(url));
  });
}

function render({ model, el }) {
  const options = model.get("options");
  const canvas = createElement("div");
  let view = null;
  let renderedData = {};
  let queue = Promise.resolve();
  const enqueueTask = (task) => (queue = queue.then(task).catch(console.error));

  async function embedChart() {
    const spec = structuredClone(model.get("spec"));
    view?.finalize();
    view = null;
    if (Object.keys(spec).length === 0) return canvas.replaceChildren();
    const { vegaEmbed } = await loadLibrary(model);
    if (spec.mark || spec.layer) {
      const hasFixedWidth = typeof spec.width === "number";
      if (!hasFixedWidth) Object.assign(spec, { width: canvas.clientWidth || 400 });
      if (!hasFixedWidth) spec.autosize ??= { type: "fit-x", contains: "padding" };
      canvas.dataset.fluid = !hasFixedWidth;
    }
    spec.datasets = { ...spec.datasets, ...structuredClone((renderedData = model.get("data"))) };
    const target = createElement("div");
    const settings = { actions: false, renderer: "svg", config: CONFIG, logLevel: 1 };
    view = (await vegaEmbed(target, spec, settings)).view;
    await setParams();
    canvas.replaceChildren(target);
    view.addEventListener("click", (_, item) => {
      const isMark = item?.mark?.role === "mark";
      if (options.click && isMark) model.send({ event: "click", value: item.datum });
    });
  }

  async function setParams() {
    for (const [name, value] of Object.entries(model.get("params"))) view?.signal(name, value);
    await view?.runAsync();
  }

  /** Update the datasets after the summary tiles are painted. Queued updates are coalesced. */
  async function setData() {
    await waitForPaint();
    const [previousData, data] = [renderedData, (renderedData = model.get("data"))];
    const changedNames = Object.keys(data).filter((name) => JSON.stringify(data[name]) !== JSON.stringify(previousData[name]));
    for (const name of changedNames) view?.data(name, structuredClone(data[name]));
    if (changedNames.length) await view?.resize().runAsync();
  }

  let width = 0;
  const resizeObserver = new ResizeObserver(() => {
    if (!canvas.clientWidth || canvas.clientWidth === width) return;
    width = canvas.clientWidth;
    enqueueTask(() => canvas.dataset.fluid === "true" && view?.width(width).runAsync());
  });
  resizeObserver.observe(canvas);

  let pendingDragValue = null;
  function handleDrag(event) {
    if (!view || !(event.buttons & 1)) return;
    if (event.type === "pointerdown") canvas.setPointerCapture(event.pointerId);
    const left = canvas.getBoundingClientRect().left + view.origin()[0] + view.padding().left;
    const sendDrag = () => (model.send({ event: "drag", value: pendingDragValue }), (pendingDragValue = null));
    if (pendingDragValue === null) setTimeout(sendDrag, DRAG_THROTTLE_MILLISECONDS);
    pendingDragValue = view.scale("x").invert(event.clientX - left);
  }
  if (options.drag) for (const type of ["pointerdown", "pointermove"]) canvas.addEventListener(type, handleDrag);

  el.classList.add("wb-chart");
  el.classList.toggle("wb-clickable", options.click);
  el.classList.toggle("wb-draggable", options.drag);
  el.setAttribute("role", "figure");
  el.setAttribute("aria-label", options.name);
  el.append(canvas);
  observeTrait(model, "spec", () => enqueueTask(embedChart));
  model.on("change:data", () => enqueueTask(setData));
  model.on("change:params", () => enqueueTask(setParams));
  return () => (resizeObserver.disconnect(), view?.finalize());
}

export default { initialize, render };
