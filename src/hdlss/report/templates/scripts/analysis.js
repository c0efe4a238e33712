const [{ names, schemes }, geneValues, geneQuantiles, geneTable] =
  await Promise.all(["color-schemes", "gene-values", "gene-quantiles", "gene-table-data"].map(decodePayload));

const menu = document.getElementById("colour-by");
addColorMenu(document.querySelectorAll("#map figure"), schemes, menu, document.getElementById("colour-key"));
for (const figure of document.querySelectorAll("figure[data-points]")) {
  addTooltips(figure, sample => {
    if (figure.classList.contains("box-plot")) return "";
    const shown = [...new Set([0, menu.selectedIndex])].map(index => schemes[index]);
    return [names[sample], ...shown.map(({ name, labels, codes }) => `${name}: ${labels[codes[sample]]}`)].join("\n");
  });
}

const dialog = document.getElementById("gene-dialog");
const viewer = createGeneViewer(dialog.querySelector("figure"), geneValues, geneQuantiles, geneTable.columns[0]);
dialog.onclick = event => {
  if (event.target === dialog) dialog.close(); // a click on the backdrop
};

function createGeneButton(gene, label = gene) {
  if (!viewer.has(gene)) return label;
  const onclick = () => {
    viewer.show(gene);
    dialog.querySelector(".tip").hidden = true;
    dialog.showModal();
  };
  return createElement("button", { type: "button", className: "gene", onclick }, label);
}
for (const cell of document.querySelectorAll("[data-gene]")) {
  cell.replaceChildren(createGeneButton(cell.dataset.gene, cell.textContent));
}

for (const table of document.querySelectorAll(".data-table")) {
  if (table.id === "gene-table") setUpTable(table, geneTable, createGeneButton);
  else setUpTable(table, await decodePayload(`${table.id}-data`));
}

// Copy the methods text and its references. Selecting them also works where the Clipboard API is blocked.
const copyButton = document.getElementById("copy-methods");
copyButton.onclick = () => {
  getSelection().selectAllChildren(document.getElementById("methods-text"));
  copyButton.nextElementSibling.value = document.execCommand("copy") ? "Copied." : "Press Ctrl+C to copy.";
};
document.body.dataset.ready = "";
