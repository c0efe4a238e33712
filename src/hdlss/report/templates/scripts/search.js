// Build a search over `rows`, each an array of text cells.
//
// The search returns the matching indices among `order`, and the terms that match nothing.
// One term matches any part of a cell, and whole cells come first. In a pasted list, a term that
// equals a whole cell matches only such cells, so that TP53 does not also select TP53BP1.
function createSearch(rows) {
  const cells = rows.map(row => row.map(cell => cell.toLowerCase()));
  const lines = cells.map(row => row.join("\t")), rowsByCell = new Map();
  cells.forEach((row, index) => row.forEach(cell => {
    if (!rowsByCell.has(cell)) rowsByCell.set(cell, []);
    rowsByCell.get(cell).push(index);
  }));

  return (text, order) => {
    const query = text.trim().toLowerCase();
    const findPartial = term => order.filter(index => lines[index].includes(term));
    const partial = findPartial(query), terms = text.split(/[\s,;]+/).filter(Boolean);
    if (partial.length || terms.length === 0) {
      const exact = new Set(query ? rowsByCell.get(query) : []);
      return { matches: partial.sort((a, b) => exact.has(b) - exact.has(a)), unmatched: [] };
    }
    const hits = terms.map(term => rowsByCell.get(term.toLowerCase()) ?? findPartial(term.toLowerCase()));
    const selected = new Set(hits.flat());
    return {
      matches: order.filter(index => selected.has(index)),
      unmatched: terms.filter((_, i) => terms.length > 1 && !hits[i].length),
    };
  };
}

// Return `order` sorted by `column`, toggling the direction of `heading`. Empty cells come last.
function sortRows(order, column, heading) {
  const isText = column.some(value => typeof value === "string");
  const sign = (heading.ariaSort ? heading.ariaSort === "descending" : isText) ? 1 : -1;
  for (const other of heading.parentElement.children) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const isEmpty = row => column[row] === null || column[row] === "";
  const compare = isText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  return order.toSorted((a, b) => isEmpty(a) - isEmpty(b) || sign * compare(column[a], column[b]));
}

function formatUnmatched(terms) {
  return terms.length ? ` Not found: ${terms.slice(0, 20).join(", ")}${terms.length > 20 ? ", …" : "."}` : "";
}
