const { files, pages, tooltips } = await decodePayload("sample-pages");
for (const figure of document.querySelectorAll("figure[data-points]")) addTooltips(figure, sample => tooltips[sample]);

// The table of samples: its rows are in the document, so they are searched and sorted in place.
const table = document.querySelector(".calls"), rows = [...table.tBodies[0].rows];
const input = document.querySelector("#samples input"), status = document.getElementById("search-status");
const search = createSearch(rows.map(row => [...row.cells].slice(0, 2).map(cell => cell.dataset.sort ?? "")));
let order = [...rows.keys()];

function applySearch() {
  const { matches, unmatched } = search(input.value, order);
  table.tBodies[0].replaceChildren(...matches.map(index => rows[index]));
  status.textContent = input.value ? `${matches.length} of ${rows.length} samples match.${formatUnmatched(unmatched)}` : "";
}
input.oninput = applySearch;

for (const heading of table.querySelectorAll("th[data-type]")) {
  const column = rows.map(row => row.cells[heading.cellIndex]?.dataset.sort ?? "")
    .map(value => heading.dataset.type === "text" ? value : Number.isFinite(parseFloat(value)) ? Number(value) : null);
  const onclick = () => {
    order = sortRows(order, column, heading);
    applySearch();
  };
  heading.replaceChildren(createElement("button", { type: "button", onclick }, heading.textContent));
}

// One sample's page replaces the whole report, so that printing gives nobody else's result.
const report = document.querySelector("main"), reportTitle = document.title;
const fragments = rows.map(row => `#sample=${encodeURIComponent(row.cells[0].dataset.sort)}`);
rows.forEach((row, index) => {
  const name = row.querySelector(".name");
  name.replaceChildren(createElement("a", { href: fragments[index] }, name.textContent));
});

function showPage() {
  const index = rows.findIndex(row => row.querySelector("a").hash === location.hash);
  if (index < 0) {
    if (report.isConnected) return;
    document.querySelector("main").replaceWith(report);
    document.title = reportTitle;
    document.getElementById("samples").scrollIntoView();
    return;
  }
  const page = new DOMParser().parseFromString(pages[index], "text/html"), main = page.querySelector("main");
  const createButton = (text, onclick) => createElement("button", { type: "button", onclick }, text);
  main.prepend(createElement("div", { className: "controls" },
    createButton("All samples", () => location.hash = "samples"),
    createButton("Print", () => print()),
    createButton("Save this page", () => saveFile(files[index], pages[index], "text/html"))));
  document.title = page.title;
  document.querySelector("main").replaceWith(main);
  scrollTo(0, 0);
}
addEventListener("hashchange", showPage);
showPage();
document.body.dataset.ready = "";
