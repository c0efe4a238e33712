// Matplotlib has drawn the figures. These functions label and recolour their points.

// List the points of `figure`, each with the index of its sample.
function listPoints(figure) {
  const samples = JSON.parse(figure.dataset.points);
  return [...figure.querySelectorAll(".points use")].map((mark, i) => ({ mark, sample: samples[i] }));
}

// Show `describe(sample)` at the point nearest to the pointer or to a tap.
function addTooltips(figure, describe) {
  const MAX_DISTANCE = 14; // in the figure's units, which are typographic points
  const svg = figure.querySelector("svg"), points = listPoints(figure);
  const tip = figure.appendChild(createElement("div", { className: "tip", role: "status", hidden: true }));
  svg.onpointermove = svg.onclick = event => {
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const computeDistance = ({ mark }) => Math.hypot(mark.x.baseVal.value - at.x, mark.y.baseVal.value - at.y);
    const nearest = points.reduce((a, b) => computeDistance(b) < computeDistance(a) ? b : a);
    document.querySelectorAll(".tip").forEach(other => other.hidden = true);
    const text = computeDistance(nearest) <= MAX_DISTANCE && describe(nearest.sample);
    if (!text) return;
    tip.textContent = text;
    tip.hidden = false;
    const frame = figure.getBoundingClientRect(), spot = nearest.mark.getBoundingClientRect();
    const left = spot.left + spot.width / 2 - frame.left - tip.offsetWidth / 2;
    tip.style.left = `${Math.max(0, Math.min(left, frame.width - tip.offsetWidth))}px`;
    tip.style.top = `${spot.top - frame.top - tip.offsetHeight - 4}px`;
  };
  svg.onpointerleave = event => tip.hidden ||= event.pointerType === "mouse";
}

// Fill `menu` with `schemes`. The first is the one drawn; under the others, the markers still show it.
function addColorMenu(figures, schemes, menu, key) {
  const MAX_LEGEND_ENTRIES = 24;
  menu.append(...schemes.map(({ name }) => createElement("option", {}, name)));
  menu.onchange = () => {
    const { labels, colors, codes } = schemes[menu.selectedIndex];
    for (const figure of figures) {
      figure.classList.toggle("recoloured", menu.selectedIndex > 0);
      for (const { mark, sample } of listPoints(figure)) mark.style.fill = colors[codes[sample]];
    }
    const createEntry = (label, i) => createElement("span", {},
      createElement("span", { className: "swatch", style: `background: ${colors[i]}` }), label);
    if (menu.selectedIndex === 0) key.replaceChildren();
    else if (labels.length <= MAX_LEGEND_ENTRIES) key.replaceChildren(...labels.map(createEntry));
    else key.replaceChildren(`There are ${labels.length} values, so the colours repeat.`);
  };
}
