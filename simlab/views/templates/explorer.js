"use strict";
// Positions arrive as thousandths of a panel, measured from its lower left corner.
const PENS = [
  ["#0173b2", "8 3"], ["#d55e00", "10 3 2 3"], ["#1a1a1a", ""],
  ["#808080", "2 3"], ["#029e73", "18 4"], ["#cc78bc", "6 2 2 2 2 2"],
];
const FRAME = { x: 62, y: 10, width: 365, height: 245 };

function add(parent, tag, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function panel(svg, data) {
  svg.replaceChildren();
  // The left margin holds a label as long as -1.23e+100.
  svg.setAttribute("viewBox", "-28 0 468 300");
  const { x, y, width, height } = FRAME;
  const [left, right, bottom, top] = data.ticks;
  add(svg, "path", { d: `M${x} ${y}v${height}h${width}`, fill: "none", stroke: "#1a1a1a" });
  add(svg, "text", { x, y: y + height + 17 }, left);
  add(svg, "text", { x: x + width, y: y + height + 17, "text-anchor": "end" }, right);
  add(svg, "text", { x: x - 5, y: y + height, "text-anchor": "end" }, bottom);
  add(svg, "text", { x: x - 5, y: y + 10, "text-anchor": "end" }, top);
  add(svg, "text", { x: x + width / 2, y: y + height + 34, "text-anchor": "middle" }, data.axes[0]);
  add(svg, "text", { transform: `translate(40 ${y + height / 2}) rotate(-90)`, "text-anchor": "middle" }, data.axes[1]);
  return add(svg, "svg", { ...FRAME, viewBox: "-15 -15 1030 1030", preserveAspectRatio: "none" });
}

function line(area, xs, ys, [stroke, dashes], width, dots = false) {
  const d = xs.map((x, i) => {
    if (ys[i] === null) return "";
    const starts = dots || i === 0 || ys[i - 1] === null;
    return `${starts ? "M" : "L"}${x} ${1000 - ys[i]}${dots ? "h0" : ""}`;
  });
  add(area, "path", {
    d: d.join(""), fill: "none", stroke, "stroke-dasharray": dots ? "" : dashes,
    "stroke-width": dots ? 3 * width : width, "stroke-linecap": dots ? "round" : "butt",
    "vector-effect": "non-scaling-stroke",
  });
}

function readout(name, value, [stroke, dashes]) {
  const item = document.createElement("span");
  const key = add(item, "svg", { width: 34, height: 10 });
  add(key, "path", { d: "M0 5h30", stroke, "stroke-dasharray": dashes, "stroke-width": 2 });
  item.append(value ? `${name}: ${value}` : name);
  return item;
}

function draw(root, run, step) {
  root.querySelector("output").textContent = run.labels[step];
  const { terms, fits } = run;
  const area = panel(root.querySelector(".terms"), terms);
  line(area, [terms.x[step], terms.x[step]], [0, 1000], ["#bbb", ""], 1);
  const items = terms.series.map((series, index) => {
    const pen = PENS[index % PENS.length];
    line(area, terms.x, series.y, pen, 2);
    line(area, [terms.x[step]], [series.y[step]], pen, 3, true);
    return readout(series.name, series.readouts[step], pen);
  });
  root.querySelector(".fits").style.display = fits ? "" : "none";
  if (fits) {
    const pens = { fits: ["#de8f05", ""], "mean fit": ["#0173b2", ""], "h(x)": ["#1a1a1a", "6 3"] };
    const curves = panel(root.querySelector(".fits"), fits);
    for (const sample of fits.samples[step]) line(curves, fits.x, sample, pens.fits, 0.6, fits.dots);
    line(curves, fits.x, fits.mean[step], pens["mean fit"], fits.dots ? 1.2 : 2.2, fits.dots);
    line(curves, fits.x, fits.truth, pens["h(x)"], 1.8);
    items.unshift(...Object.entries(pens).map(([name, pen]) => readout(name, "", pen)));
  }
  root.querySelector(".readouts").replaceChildren(...items);
}

for (const root of document.querySelectorAll(".explorer")) {
  const runs = JSON.parse(root.querySelector("script").textContent);
  const select = root.querySelector("select");
  const slider = root.querySelector("input");
  select.append(...runs.map((run) => new Option(run.name)));
  const redraw = () => draw(root, runs[select.selectedIndex], Number(slider.value));
  const choose = () => {
    const run = runs[select.selectedIndex];
    slider.max = run.labels.length - 1;
    slider.value = run.best;
    slider.disabled = run.labels.length === 1;
    redraw();
  };
  slider.addEventListener("input", redraw);
  select.addEventListener("change", choose);
  choose();
}
