// Draws the explorer at the slider's dimension. Lengths in the data are in hundredths.
(() => {
  const data = JSON.parse(document.getElementById("explorer-data").textContent);
  const slider = document.getElementById("dimension");
  const [strips, angles] = ["projections", "angles"].map((id) => document.getElementById(id));
  const GREY = "#6b7280", FAINT = "#e5e7eb", INK = "#1f2328";
  const LEFT = 46, RIGHT = 18; // the margins of the chart of angles, which the slider shares

  // A dimension's position, from 0 to 1, on the logarithmic scale of that chart and the slider.
  const getPosition = (d) => Math.log(d / data.first) / Math.log(data.last / data.first);
  const getDimension = () => Math.round(data.first * (data.last / data.first) ** slider.valueAsNumber);

  function add(svg, tag, attributes, text = "") {
    const element = document.createElementNS(svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    svg.append(element);
  }
  const line = (svg, x1, y1, x2, y2, stroke) => add(svg, "line", { x1, y1, x2, y2, stroke });
  const label = (svg, x, y, text, anchor = "middle") =>
    add(svg, "text", { x, y, "text-anchor": anchor }, text);
  const formatNumber = (value) => value.toLocaleString("en").replace("-", "−");

  function clear(svg, height) {
    svg.replaceChildren();
    const { width } = svg.getBoundingClientRect();
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`); // so that it scales in print
    return width;
  }

  function drawProjections(index) {
    const row = 70, bottom = row * data.methods.length, width = clear(strips, bottom + 40);
    const all = data.methods.flatMap((method) => method.projections[index]);
    const limit = Math.max(600, 200 * Math.ceil(Math.max(...all.map(Math.abs)) / 200));
    const x = (value) => 12 + ((width - 24) * (value + limit)) / (2 * limit);
    data.methods.forEach((method, number) => {
      const top = row * number, projections = method.projections[index];
      const perClass = projections.length / 2;
      const summary = `${method.angles[index].toFixed(1)}° from Bayes, ${Math.round(100 * method.piled[index])}% piled`;
      add(strips, "circle", { cx: 5, cy: top + 13, r: 5, fill: method.color });
      add(strips, "text", { x: 15, y: top + 17, "font-weight": 700 }, method.name);
      label(strips, width, top + 17, summary, "end");
      line(strips, 0, top + row, width, top + row, FAINT);
      line(strips, x(method.cuts[index]), top + 22, x(method.cuts[index]), top + row - 2, INK);
      projections.forEach((value, i) => {
        const cx = x(value), cy = top + 27 + (36 * (i % perClass)) / (perClass - 1);
        if (i < perClass) add(strips, "circle", { cx, cy, r: 2.8, fill: data.classes[0] });
        else add(strips, "path", { d: `M${cx},${cy - 3.5}l3.5,6h-7z`, fill: data.classes[1] });
      });
    });
    for (let tick = -limit; tick <= limit; tick += 200) {
      line(strips, x(tick), bottom, x(tick), bottom + 4, GREY);
      label(strips, x(tick), bottom + 17, formatNumber(tick / 100));
    }
    label(strips, width / 2, bottom + 34, "Score (position along the direction)");
  }

  function drawAngles(index) {
    const left = LEFT, top = 34, bottom = 154, right = clear(angles, bottom + 40) - RIGHT;
    const x = (d) => left + (right - left) * getPosition(d);
    const y = (angle) => bottom - ((bottom - top) * angle) / 90;
    for (const angle of [0, 30, 60, 90]) {
      line(angles, left, y(angle), right, y(angle), FAINT);
      label(angles, left - 6, y(angle) + 4, `${angle}°`, "end");
    }
    for (let d = 10; d <= data.last; d *= 10) label(angles, x(d), bottom + 17, formatNumber(d));
    label(angles, left, bottom + 17, formatNumber(data.first));
    label(angles, (left + right) / 2, bottom + 34, "Features, d (log scale)");
    const transform = `translate(11 ${(top + bottom) / 2}) rotate(-90)`;
    add(angles, "text", { transform, "text-anchor": "middle" }, "Angle to Bayes");
    const peak = x(data.samples - 1);
    add(angles, "line", { x1: peak, y1: top - 6, x2: peak, y2: bottom, stroke: GREY, "stroke-dasharray": 3 });
    label(angles, peak, top - 10, `d = ${data.samples - 1}: MDP first piles every sample`);
    const now = x(data.first + index);
    add(angles, "line", { class: "now", x1: now, y1: top, x2: now, y2: bottom, stroke: INK });
    for (const method of data.methods.slice(1)) {
      const points = method.angles.map((angle, i) => `${x(data.first + i)},${y(angle)}`).join(" ");
      add(angles, "polyline", { points, fill: "none", stroke: method.color, "stroke-width": 1.5 });
      add(angles, "circle", { cx: now, cy: y(method.angles[index]), r: 4, fill: method.color });
    }
  }

  function draw() {
    const d = getDimension();
    document.getElementById("shown-dimension").textContent = formatNumber(d);
    slider.setAttribute("aria-valuetext", `${d} features`);
    drawProjections(d - data.first);
    drawAngles(d - data.first);
  }

  function moveTo(d) {
    slider.value = getPosition(d);
    draw();
  }

  for (const button of document.querySelectorAll(".stops button")) {
    button.addEventListener("click", () => moveTo(button.value));
  }
  slider.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault(); // the browser's own step would skip dimensions, or not leave this one
    moveTo(getDimension() + step);
  });
  slider.addEventListener("input", draw);
  window.addEventListener("resize", draw);
  moveTo(slider.dataset.start);
})();
