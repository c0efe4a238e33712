// Tables that can be searched, sorted and saved. Only one page of rows is in the document.
const PAGE_ROWS = 12, PRINTED_COLUMNS = 9;

function formatTsv({ names, columns, formula }, rows) {
  const formulaPattern = new RegExp(formula);
  const formatCell = value => {
    if (typeof value !== "string") return value ?? "";
    const text = formulaPattern.test(value) ? `'${value}` : value;
    return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = [names, ...rows.map(row => columns.map(column => column[row]))];
  return lines.map(line => line.map(formatCell).join("\t") + "\n").join("");
}

// Give all numbers of `column` the same decimals: about three digits of the largest.
// A p-value or q-value keeps two significant digits, however small it is.
function createNumberFormat(column, name) {
  const largest = column.reduce((maximum, value) => Math.max(maximum, Math.abs(value)), 0);
  const isInteger = column.every(value => value % 1 === 0);
  const decimals = isInteger ? 0 : Math.min(Math.max(3 - Math.ceil(Math.log10(largest)), 0), 12);
  const format = /^[pq]_value$/.test(name)
    ? value => value < 0.001 ? value.toExponential(1) : value.toPrecision(2)
    : value => value.toFixed(decimals).replace(/^-(?=[0.]*$)/, "");
  return value => value === null ? "" : format(value).replace("-", "−");
}

// Make the table in `container` interactive. `renderName` fills the first cell of a row.
function setUpTable(container, data, renderName = name => name) {
  const { names, columns } = data;
  const [input, status, save, previous, next, printNote] =
    ["input", "output", ".save", ".previous", ".next", ".in-print"].map(part => container.querySelector(part));
  const isText = columns.map(column => typeof column[0] === "string");
  const formats = columns.map((column, j) => isText[j] ? null : createNumberFormat(column, names[j]));
  const textColumns = columns.filter((_, j) => isText[j]), formatCount = n => n.toLocaleString("en");
  let order = [...columns[0].keys()], matches = order, unmatched = [], start = 0, search;

  const headings = names.map((name, j) => {
    const onclick = () => {
      order = sortRows(order, columns[j], headings[j]);
      applySearch();
    };
    return createElement("th", { className: isText[j] ? "" : "number" }, createElement("button", { type: "button", onclick }, name));
  });
  container.querySelector("thead").append(createElement("tr", {}, ...headings));

  function applySearch() {
    if (input.value) search ??= createSearch(columns[0].map((_, row) => textColumns.map(column => column[row])));
    ({ matches, unmatched } = input.value ? search(input.value, order) : { matches: order, unmatched: [] });
    showPage(0);
  }

  function renderRows(rows) {
    const createCell = (row, j) => isText[j]
      ? createElement("td", {}, j ? columns[j][row] : renderName(columns[j][row]))
      : createElement("td", { className: "number" }, formats[j](columns[j][row]));
    const createRow = row => createElement("tr", {}, ...names.map((_, j) => createCell(row, j)));
    container.querySelector("tbody").replaceChildren(...rows.map(createRow));
    const isComplete = rows.length === order.length, filter = input.value ? ` that match “${input.value}”` : "";
    printNote.textContent = isComplete ? "" : `This table shows ${formatCount(rows.length)} of the ${formatCount(matches.length)} rows${filter}.`;
    if (names.length > PRINTED_COLUMNS) printNote.append(` Columns that do not fit: ${names.slice(PRINTED_COLUMNS).join(", ")}.`);
  }

  function showPage(first) {
    start = first;
    const rows = matches.slice(start, start + PAGE_ROWS);
    renderRows(rows);
    const range = `${formatCount(start + 1)}–${formatCount(start + rows.length)} of ${formatCount(matches.length)}`;
    status.value = matches.length ? range + (unmatched.length ? "." : "") + formatUnmatched(unmatched) : "Nothing matches.";
    save.textContent = `Save ${formatCount(matches.length)} ${matches.length === 1 ? "row" : "rows"}`;
    previous.disabled = start === 0;
    next.disabled = start + PAGE_ROWS >= matches.length;
  }

  input.oninput = applySearch;
  previous.onclick = () => showPage(start - PAGE_ROWS);
  next.onclick = () => showPage(start + PAGE_ROWS);
  save.onclick = () => saveFile(container.dataset.file, formatTsv(data, matches), "text/tab-separated-values");
  addEventListener("beforeprint", () => renderRows(matches.slice(0, Number(container.dataset.printedRows))));
  addEventListener("afterprint", () => showPage(start));
  applySearch();
}

for (const button of document.querySelectorAll("button[data-table]")) {
  button.onclick = async () => {
    const data = await decodePayload(button.dataset.table);
    saveFile(button.dataset.file, formatTsv(data, [...data.columns[0].keys()]), "text/tab-separated-values");
  };
}
