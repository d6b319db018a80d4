// Draws a plot as SVG, from plain numbers. picture.py draws the same marks as a static image.

export const WIDTH = 340;
const DASHES = { "-": "none", "--": "7 4", "-.": "8 3 2 3", ":": "2 3" };
const ANCHORS = { left: "start", center: "middle", right: "end" };
const GRIP = 11;

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** A colour moves a little towards that of the page's text, so that it suits either theme. */
export function colourStyle(colour, ink) {
  if (colour === ink) return "";
  return `color: ${colour}; color: color-mix(in srgb, ${colour} 76%, currentColor)`;
}

/** The rows of some columns. A column that is one value is repeated. */
export function rowsOf(...columns) {
  const lists = columns.filter(Array.isArray).map((column) => column.length);
  const length = lists.includes(0) ? 0 : Math.max(1, ...lists);
  const cell = (column, i) => (Array.isArray(column) ? column[i % column.length] : column);
  return Array.from({ length }, (_, i) => columns.map((column) => cell(column, i)));
}

const finite = (...columns) => rowsOf(...columns).filter((row) => !row.includes(null));

/** Where the area within the axes lies, and the functions from numbers to places in it. */
export function frameOf(plot) {
  const [left, right, top] = [plot.y.ticks.length ? 64 : 14, WIDTH - 14, 13];
  const bottom = top + plot.aspect * (right - left);
  const height = bottom + (plot.x.ticks.length ? 42 : 13);
  const [x, y] = [scale(plot.x, left, right), scale(plot.y, bottom, top)];
  return { left, right, top, bottom, height, x, y };
}

function scale({ low, high, is_log }, from, to) {
  const f = is_log ? Math.log : (value) => value;
  return (value) => from + ((to - from) * (f(value) - f(low))) / (f(high) - f(low));
}

function text(x, y, words, align = "center", more = {}) {
  return svg("text", { x, y, "text-anchor": ANCHORS[align], dy: "0.35em", ...more }, words);
}

export function axes(plot, { left, right, top, bottom, x, y }) {
  const parts = [];
  let rules = "";
  for (const [value, words] of plot.x.ticks) {
    rules += `M${x(value)} ${bottom}v4M${left} ${bottom}H${right}`;
    parts.push(text(x(value), bottom + 13, words));
  }
  for (const [value, words] of plot.y.ticks) {
    rules += `M${left} ${y(value)}h-4M${left} ${bottom}V${top}`;
    parts.push(text(left - 6, y(value), words, "right"));
  }
  const turned = { transform: `translate(8 ${(top + bottom) / 2}) rotate(-90)` };
  parts.push(text((left + right) / 2, bottom + 32, plot.x.name));
  parts.push(text(0, 0, plot.y.name, "center", turned));
  return [svg("path", { d: rules, class: "stroked", opacity: 0.55 }), ...parts];
}

const SHAPES = {
  o: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  s: (r) => `m${-r} ${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
  "^": (r) => `m0 ${-1.2 * r}l${1.1 * r} ${2 * r}h${-2.2 * r}z`,
  x: (r) => `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
};

const DRAWERS = {
  Line(mark, { x, y }) {
    const points = finite(mark.x, mark.y).map(([a, b]) => `${x(a)},${y(b)}`);
    const stroke = { "stroke-width": mark.width, "stroke-dasharray": DASHES[mark.dashes] };
    return [svg("polyline", { points: points.join(" "), class: "stroked", ...stroke })];
  },

  Dots(mark, { x, y }) {
    const shape = SHAPES[mark.shape](mark.radius);
    const dots = finite(mark.x, mark.y).map(([a, b]) => `M${x(a)} ${y(b)}${shape}`);
    const stroke = mark.shape === "x" ? { class: "stroked", "stroke-width": mark.radius / 2 } : {};
    return [svg("path", { d: dots.join(""), ...stroke })];
  },

  Boxes(mark, { x, y }) {
    const boxes = finite(mark.left, mark.right, mark.bottom, mark.top).map(
      ([left, right, bottom, top]) => `M${x(left)} ${y(bottom)}H${x(right)}V${y(top)}H${x(left)}z`,
    );
    return [svg("path", { d: boxes.join("") })];
  },

  Ovals(mark, { x, y }) {
    return finite(mark.x, mark.y, mark.x_radius, mark.y_radius).map(([a, b, across, up]) => {
      const place = { cx: x(a), cy: y(b), rx: x(a + across) - x(a), ry: y(b) - y(b + up) };
      return svg("ellipse", { ...place, class: "stroked", "stroke-width": mark.width });
    });
  },

  Labels(mark, { x, y }) {
    const rows = finite(mark.x, mark.y, mark.text);
    return rows.map(([a, b, words]) => text(x(a), y(b), words, mark.align));
  },

  /** One path for each colour, with a box for each run of equal pixels in a row. */
  Pixels({ cells, across, box: [left, right, bottom, top], palette }, { x, y }, ink) {
    const digits = [cells].flat().join("");
    const paths = palette.map(() => "");
    const down = digits.length / across;
    for (let row = 0; row < down; row++) {
      const line = digits.slice(row * across, (row + 1) * across);
      for (const { 0: run, index } of line.matchAll(/(.)\1*/g)) {
        paths[run[0]] += `M${index} ${row}h${run.length}v1h${-run.length}z`;
      }
    }
    const size = `${(x(right) - x(left)) / across} ${(y(bottom) - y(top)) / down}`;
    const transform = `translate(${x(left)} ${y(top)}) scale(${size})`;
    return palette.map(([colour, opacity], digit) => {
      const style = colourStyle(colour, ink);
      return svg("path", { d: paths[digit], transform, style, opacity, class: "pixels" });
    });
  },

  Handle(mark, { x, y }) {
    const [a, b] = rowsOf(mark.x, mark.y)[mark.position];
    const place = { cx: x(a), cy: y(b), r: GRIP, class: mark.letter ? "grip" : "grip open" };
    return [svg("circle", place), text(x(a), y(b), mark.letter, "center", { class: "letter" })];
  },
};

export function drawn(mark, frame, ink) {
  const look = { style: colourStyle(mark.colour, ink), opacity: mark.opacity };
  return svg("g", look, ...DRAWERS[mark.kind](mark, frame, ink));
}

/** A small sample of a mark, for the legend. */
export function swatch(mark, ink) {
  const samples = {
    Line: { x: [0, 22], y: 6 },
    Dots: { x: 11, y: 6, radius: 4 },
    Boxes: { left: 4, right: 18, bottom: 11, top: 1 },
    Ovals: { x: 11, y: 6, x_radius: 5, y_radius: 5 },
  };
  const frame = { x: (value) => value, y: (value) => 12 - value };
  const sample = drawn({ ...mark, ...samples[mark.kind] }, frame, ink);
  return svg("svg", { viewBox: "0 0 22 12", "aria-hidden": true }, sample);
}
