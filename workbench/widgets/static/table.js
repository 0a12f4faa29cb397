const formatPercent = (fraction) => `${(100 * Math.min(1, Math.max(0, fraction))).toFixed(1)}%`;
const formatCount = (number) => number.toLocaleString("en-US");

function renderBoxPlot([minimum, lower, median, upper, maximum]) {
  const scale = (value) => (maximum > minimum ? (value - minimum) / (maximum - minimum) : 0.5);
  const box = createElement("i", { style: `left:${formatPercent(scale(lower))};width:${formatPercent(scale(upper) - scale(lower))}` });
  return createElement("span", { class: "wb-box" }, box, createElement("b", { style: `left:${formatPercent(scale(median))}` }));
}

function renderHistogram(counts) {
  const maxCount = Math.max(...counts) || 1;
  const renderBar = (item) => createElement("i", { style: `height:${item ? formatPercent(Math.max(0.06, item / maxCount)) : 0}` });
  return createElement("span", { class: "wb-bars" }, ...counts.map(renderBar));
}

function renderDropdown({ menu: current, options, name }) {
  const renderOption = ([value, label]) => createElement("option", { value, selected: value === current }, label);
  return createElement("select", { "aria-label": name }, ...options.map(renderOption));
}

/** Return the nodes of `cell`. components/cells.py defines the cell types. */
function renderCellContent(cell) {
  if (cell === null || typeof cell === "string") return [cell];
  if (cell.parts) return cell.parts.map(([text, differs]) => (differs ? createElement("mark", {}, text) : text));
  if (cell.badge) return [createElement("span", { class: `wb-badge wb-${cell.tone}` }, cell.badge)];
  if (cell.options) return [renderDropdown(cell)];
  if (cell.lines) return cell.lines.map((line) => createElement("div", {}, ...renderCellContent(line)));
  if (cell.bars) return [renderHistogram(cell.bars)];
  if (cell.box) return [renderBoxPlot(cell.box)];
  if (cell.meter === undefined) return [cell.text];
  const fill = createElement("i", { style: `width:${formatPercent(cell.meter)}` });
  return [createElement("span", { class: `wb-meter wb-${cell.tone}` }, fill), cell.text];
}

function renderBodyCell(cell, column, position) {
  const node = createElement("td", { "data-column": position, title: cell?.tip || null }, ...renderCellContent(cell));
  if (column.numeric) node.classList.add("wb-number");
  if (cell?.tip !== undefined && cell.tone) node.classList.add("wb-toned", `wb-${cell.tone}`);
  if (!node.title && !cell?.options && !cell?.lines && node.textContent.length > 24) node.title = node.textContent;
  return node;
}

function render({ model, el }) {
  const options = () => model.get("options");
  const page = () => model.get("page");
  const sendEvent = (message) => model.send({ ...message, version: page().version });
  let selection = [];
  let cursor = -1;

  const table = createElement("table", { "aria-label": options().name });
  const scroller = createElement("div", { class: "wb-scroller", tabindex: 0, role: "group" }, table);
  scroller.setAttribute("aria-label", `${options().name}: arrow keys move, Page Down turns the page`);
  const emptyState = createElement("div", { class: "wb-empty" });
  const rangeLabel = createElement("span");
  const createPageButton = (label, sign, by) =>
    createElement("button", { "aria-label": label, onclick: () => sendEvent({ event: "turn", by }) }, sign);
  const back = [createPageButton("First page", "«", -1e9), createPageButton("Previous page", "‹", -1)];
  const forward = [createPageButton("Next page", "›", 1), createPageButton("Last page", "»", 1e9)];
  const pager = createElement("div", { class: "wb-pager" }, rangeLabel, ...back, ...forward);

  function renderHeaderCell(column, position) {
    const sort = () => sendEvent({ event: "sort", column: position });
    const name = column.sortable ? createElement("button", { onclick: sort }, column.name) : column.name;
    const attributes = { scope: "col", "aria-sort": column.order, title: column.name };
    return createElement("th", { ...attributes, class: column.numeric && "wb-number" }, name);
  }

  function renderPage({ columns, rows, index, labels, start, total, hidden_columns }) {
    const focused = [...table.querySelectorAll("th button, select")].indexOf(document.activeElement);
    columns = columns.map((item, position) => (rows.some((row) => row[position]?.number) ? { ...item, numeric: true } : item));
    const hasCheckboxes = options().select === "many";
    const createCheckbox = (row) =>
      createElement("input", { type: "checkbox", tabindex: -1, "aria-label": `Choose row ${labels[row]}` });
    const head = createElement(
      "tr",
      {},
      hasCheckboxes && createElement("th", { class: "wb-tick" }),
      index !== null && createElement("th", { class: "wb-index" }, index),
      ...columns.map(renderHeaderCell),
    );
    const renderRow = (cells, row) =>
      createElement(
        "tr",
        {},
        hasCheckboxes && createElement("td", { class: "wb-tick" }, createCheckbox(row)),
        index !== null && createElement("td", { class: "wb-index" }, labels[row]),
        ...cells.map((cell, position) => renderBodyCell(cell, columns[position], position)),
      );
    table.replaceChildren(createElement("thead", {}, head), createElement("tbody", {}, ...rows.map(renderRow)));
    table.querySelectorAll("th button, select")[focused]?.focus();

    const hiddenNote = hidden_columns ? ` · ${formatCount(hidden_columns)} more columns not shown` : "";
    rangeLabel.textContent = `${formatCount(start + 1)}–${formatCount(start + rows.length)} of ${formatCount(total)}${hiddenNote}`;
    for (const button of back) button.disabled = start === 0;
    for (const button of forward) button.disabled = start + rows.length >= total;
    emptyState.textContent = options().empty;
    [scroller.hidden, emptyState.hidden] = [!total, total > 0];
    pager.hidden = rows.length === total && !hidden_columns;
    cursor = -1;
    renderSelection(model.get("chosen"));
  }

  function renderSelection(positions) {
    selection = positions;
    if (options().select === "one") cursor = page().positions.indexOf(selection[0]);
    [...table.tBodies[0].rows].forEach((line, row) => {
      const isSelected = selection.includes(page().positions[row]);
      if (options().select !== "none") line.setAttribute("aria-selected", isSelected);
      line.classList.toggle("wb-cursor", row === cursor);
      if (options().select === "many") line.querySelector("input").checked = isSelected;
    });
  }

  function selectRow(row) {
    const position = page().positions[row];
    if (options().select === "none" || position === undefined) return;
    const others = options().select === "many" ? selection.filter((item) => item !== position) : [];
    const isDeselecting = options().select === "many" && selection.includes(position);
    cursor = row;
    renderSelection(isDeselecting ? others : [...others, position]);
    sendEvent({ event: "select", rows: selection });
  }

  function moveCursor(by) {
    const row = cursor + by;
    const { rows, start, total } = page();
    const selectionFollowsCursor = options().select === "one";
    if (row >= 0 && row < rows.length) {
      if (selectionFollowsCursor) return selectRow(row);
      cursor = row;
      [...table.tBodies[0].rows].forEach((line, position) => line.classList.toggle("wb-cursor", position === row));
    } else if (start + row >= 0 && start + row < total) {
      sendEvent({ event: "turn", by, land: selectionFollowsCursor ? (by > 0 ? 0 : -1) : null });
    }
  }

  function activateCell(row, column) {
    if (row < 0) return;
    selectRow(row);
    if (options().clickable) sendEvent({ event: "cell", row: page().positions[row], column });
  }

  const keys = {
    ArrowDown: () => moveCursor(1),
    ArrowUp: () => moveCursor(-1),
    PageDown: () => sendEvent({ event: "turn", by: 1 }),
    PageUp: () => sendEvent({ event: "turn", by: -1 }),
    Enter: () => activateCell(cursor, 0),
    " ": () => activateCell(cursor, 0),
  };
  scroller.addEventListener("keydown", (event) => {
    if (event.target === scroller && keys[event.key]) (consumeEvent(event), keys[event.key]());
  });
  table.addEventListener("click", (event) => {
    const cell = event.target.closest("td");
    if (cell) activateCell(cell.parentNode.sectionRowIndex, Number(cell.dataset.column ?? 0));
  });
  table.addEventListener("change", ({ target }) => {
    const row = page().positions[target.closest("tr").sectionRowIndex];
    if (target.matches("select")) sendEvent({ event: "menu", row, value: target.value });
  });

  el.classList.add("wb-table");
  el.classList.toggle("wb-wrap", options().wrap);
  el.classList.toggle("wb-pickable", options().select !== "none" || options().clickable);
  el.append(scroller, emptyState, pager);
  observeTrait(model, "page", renderPage);
  observeTrait(model, "chosen", renderSelection);
}

export default { render };
