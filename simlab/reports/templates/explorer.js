"use strict";
// Positions arrive as thousandths of a panel, measured from its lower left corner.
const FRAME = { x: 0, y: 10, width: 350, height: 240 };
const MARGIN = 15;
const INK = "#1a1a1a";
const DATA = "#0173b2";
const DOUBT = "#e4e4e4";

function add(parent, tag, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function panel(svg, { ticks: [across, up], axes }) {
  svg.replaceChildren();
  const { x, y, width, height } = FRAME;
  const share = (position) => (position + MARGIN) / (1000 + 2 * MARGIN);
  const left = 36 + 9.5 * Math.max(3, ...up.map(([, label]) => label.length));
  svg.setAttribute("viewBox", `${-left} 0 ${width + left + 26} 302`);
  const rule = (d) => add(svg, "path", { d, fill: "none", stroke: INK });
  const middle = { "text-anchor": "middle" };
  rule(`M${x} ${y}v${height}h${width}`);
  const stride = across.some(([, label]) => label.length > 5) ? 2 : 1;
  for (const [position, label] of across.filter((_, index) => index % stride === 0)) {
    const at = x + width * share(position);
    rule(`M${at} ${y + height}v5`);
    add(svg, "text", { x: at, y: y + height + 21, ...middle }, label);
  }
  for (const [position, label] of up) {
    const at = y + height * (1 - share(position));
    rule(`M${x} ${at}h-5`);
    add(svg, "text", { x: x - 8, y: at + 5, "text-anchor": "end" }, label);
  }
  add(svg, "text", { x: x + width / 2, y: y + height + 44, ...middle }, axes[0]);
  add(svg, "text", { transform: `translate(${18 - left} ${y + height / 2}) rotate(-90)`, ...middle }, axes[1]);
  const side = 1000 + 2 * MARGIN;
  return add(svg, "svg", { ...FRAME, viewBox: `${-MARGIN} ${-MARGIN} ${side} ${side}`, preserveAspectRatio: "none" });
}

function stroke({ colour, dashes, width }) {
  const thickness = 2.2 * width;
  return { stroke: colour, "stroke-width": thickness, "stroke-dasharray": dashes.map((dash) => dash * thickness).join(" ") };
}

function line(area, xs, ys, style) {
  const d = xs.map((x, i) => (ys[i] === null ? "" : `${i === 0 || ys[i - 1] === null ? "M" : "L"}${x} ${1000 - ys[i]}`));
  add(area, "path", { d: d.join(""), fill: "none", "vector-effect": "non-scaling-stroke", ...stroke(style) });
}

function dots(area, xs, ys, colour, size) {
  const d = xs.map((x, i) => (ys[i] === null ? "" : `M${x} ${1000 - ys[i]}h0`));
  const round = { "stroke-linecap": "round", "vector-effect": "non-scaling-stroke" };
  return add(area, "path", { d: d.join(""), stroke: colour, "stroke-width": size, ...round });
}

function readout(text, key) {
  const item = document.createElement("span");
  add(add(item, "svg", { width: 34, height: 12 }), "path", { d: "M0 6h30", ...key });
  item.append(text);
  return item;
}

function drawTerms(svg, terms, step) {
  const area = panel(svg, terms);
  for (const [start, stop] of terms.unreliable) {
    add(area, "rect", { class: "unreliable", x: start, y: -MARGIN, width: stop - start, height: 1000 + 2 * MARGIN, fill: DOUBT });
  }
  line(area, [terms.x[step], terms.x[step]], [0, 1000], { colour: "#999", dashes: [], width: 0.5 });
  const items = terms.series.map(({ name, style, y, readouts }) => {
    line(area, terms.x, y, style);
    dots(area, [terms.x[step]], [y[step]], style.colour, 9);
    return readout(`${name}: ${readouts[step]}`, stroke(style));
  });
  const doubt = readout("unreliable mean", { stroke: DOUBT, "stroke-width": 12 });
  return terms.unreliable.length ? [...items, doubt] : items;
}

function drawFits(svg, fits, step, styles) {
  const area = panel(svg, fits);
  const { scene, samples: [first, ...others], mean } = fits.steps[step];
  const { x, truth, points, dots: scattered } = fits.scenes[scene];
  const curve = (y, style) => (scattered ? dots(area, x, y, style.colour, 4 * style.width) : line(area, x, y, style));
  for (const sample of others) curve(sample, styles["other fits"]);
  curve(mean, styles["mean fit"]);
  curve(first, styles["fit to the data shown"]);
  line(area, x, truth, styles["h(x)"]);
  dots(area, ...points, DATA, 9).classList.add("points");
  dots(area, ...points, "white", 5);
  const items = Object.entries(styles).map(([name, style]) => readout(name, stroke(style)));
  const circle = { d: "M11 6a4 4 0 1 0 8 0a4 4 0 1 0 -8 0", fill: "none", stroke: DATA, "stroke-width": 2 };
  return points[0].length ? [readout("data", circle), ...items] : items;
}

for (const root of document.querySelectorAll(".explorer")) {
  const { views, first, styles } = JSON.parse(root.querySelector("script").textContent);
  const select = root.querySelector("select");
  const slider = root.querySelector("input");
  select.append(...views.map((view) => new Option(view.name)));
  // The script holds the state, as a browser that goes Back may put its own into the controls.
  let [chosen, step] = [first, views[first].best];
  const draw = () => {
    const { labels, terms, fits } = views[chosen];
    select.selectedIndex = chosen;
    slider.max = labels.length - 1;
    slider.value = step;
    slider.hidden = labels.length === 1;
    root.querySelector("output").textContent = labels[step];
    root.querySelector(".fits").style.display = fits ? "" : "none";
    const shown = fits ? drawFits(root.querySelector(".fits"), fits, step, styles) : [];
    root.querySelector(".readouts").replaceChildren(...shown, ...drawTerms(root.querySelector(".terms"), terms, step));
  };
  slider.addEventListener("input", () => {
    step = Number(slider.value);
    draw();
  });
  select.addEventListener("change", () => {
    chosen = select.selectedIndex;
    step = views[chosen].best;
    draw();
  });
  window.addEventListener("pageshow", draw);
  draw();
}
