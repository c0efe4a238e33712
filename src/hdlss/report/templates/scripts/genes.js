// Redraws the figure of one gene's values for any other gene. See GeneAxes in figures/genes.py.
//
// `values` has every sample's value for the leading genes. `quantiles` has five quantiles per
// group for `geneNames`, the rows of the table of genes; those are drawn as box plots.
function createGeneViewer(figure, values, quantiles, geneNames) {
  const QUANTILE_COUNT = 5, BOX_HEIGHT = 9, { lastTick, missing, maxTitleLength } = values;
  const valueRows = new Map(values.genes.map((gene, row) => [gene, row]));
  const quantileRows = new Map(geneNames.slice(0, quantiles.starts.length).map((gene, row) => [gene, row]));
  const [valueBytes, quantileBytes] = [values, quantiles].map(data => decodeBase64(data.positions));
  const points = listPoints(figure), allSeries = [...figure.querySelectorAll(".points")];
  const labels = [...figure.querySelectorAll(".tick text")], medians = figure.querySelectorAll(".medians use");
  const [left, right] = [labels[0], labels.at(-1)].map(label => Number(label.getAttribute("x")));
  const computeX = position => left + (right - left) * position / lastTick;
  const boxes = allSeries.map(series => {
    const box = document.createElementNS(series.namespaceURI, "path");
    const color = series.querySelector("use").style.fill;
    box.setAttribute("class", "box");
    box.style = `fill: ${color}; fill-opacity: .4; stroke: ${color}`;
    series.before(box);
    return box;
  });

  function drawPoints(row) {
    const positions = valueBytes.subarray(row * points.length);
    points.forEach(({ mark, sample }) => mark.setAttribute("x", computeX(positions[sample])));
    allSeries.forEach((series, k) => {
      const sorted = points.filter(({ mark }) => series.contains(mark)).map(({ sample }) => positions[sample])
        .filter(position => position !== missing).sort((a, b) => a - b);
      const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
      medians[k].setAttribute("x", computeX(sorted.length ? median : missing));
      boxes[k].removeAttribute("d");
    });
  }

  function drawBoxes(row) {
    boxes.forEach((box, k) => {
      const offset = (row * boxes.length + k) * QUANTILE_COUNT, y = Number(medians[k].getAttribute("y"));
      const [low, q1, median, q3, high] = Array.from(quantileBytes.subarray(offset, offset + QUANTILE_COUNT), computeX);
      box.setAttribute("d", `M${low} ${y}H${q1}M${q3} ${y}H${high}M${q1} ${y - BOX_HEIGHT / 2}H${q3}v${BOX_HEIGHT}H${q1}z`);
      medians[k].setAttribute("x", median);
    });
  }

  function show(gene) {
    const hasValues = valueRows.has(gene), row = (hasValues ? valueRows : quantileRows).get(gene);
    const { starts, steps } = hasValues ? values : quantiles, half = maxTitleLength / 2;
    (hasValues ? drawPoints : drawBoxes)(row);
    allSeries.forEach(series => series.style.display = hasValues ? "" : "none");
    figure.classList.toggle("box-plot", !hasValues);
    labels.forEach((label, i) => {
      const tick = Number((starts[row] + i * steps[row]).toFixed(12));
      label.textContent = String(Number(tick.toPrecision(8))).replace("-", "−");
    });
    figure.querySelector(".title text").textContent =
      gene.length > maxTitleLength ? `${gene.slice(0, half - 1)}…${gene.slice(-half)}` : gene;
  }
  return { has: gene => valueRows.has(gene) || quantileRows.has(gene), show };
}
