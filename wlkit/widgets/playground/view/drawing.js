// Small tools for making elements and drawing on a canvas.

const CORNERS = { "^": [3, 90], v: [3, 270], "<": [3, 180], ">": [3, 0], s: [4, 45], D: [4, 0] };

export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setOptions(select, words) {
  select.replaceChildren(...words.map((text) => make("option", {}, text)));
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The kernel's arrays come as base64. */
export function unpack(text, Type) {
  if (typeof text !== "string") return text;
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Type(bytes.buffer);
}

export const rgb = (hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
export const brightness = ([r, g, b]) => (0.3 * r + 0.59 * g + 0.11 * b) / 255;
export const blend = (a, b, share) => a.map((value, i) => value + share * (b[i] - value));
export const bitCount = (set) => set.toString(2).replaceAll("0", "").length;

/** A cleared context that measures in CSS pixels, and is sharp on any screen. */
export function contextOf(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.max(1, Math.round(width * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(height * devicePixelRatio));
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

export function stroke(context, points, colour, width, dash = []) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dash.map((length) => length * width));
  context.stroke();
  context.setLineDash([]);
}

/** `shape` is one of Matplotlib's markers. */
export function mark(context, shape, x, y, radius, colour, filled, rim = null) {
  context.beginPath();
  if (shape === "x") {
    for (const side of [-radius, radius]) {
      context.moveTo(x - radius, y - side);
      context.lineTo(x + radius, y + side);
    }
  } else if (CORNERS[shape]) {
    const [corners, first] = CORNERS[shape];
    for (let i = 0; i < corners; i++) {
      const angle = (first / 180 + (2 * i) / corners) * Math.PI;
      context.lineTo(x + 1.3 * radius * Math.cos(angle), y - 1.3 * radius * Math.sin(angle));
    }
    context.closePath();
  } else {
    context.arc(x, y, radius, 0, 2 * Math.PI);
  }
  Object.assign(context, { fillStyle: colour, strokeStyle: rim ?? colour });
  context.lineWidth = shape === "x" ? Math.min(1.5, 0.6 * radius) : 1;
  if (filled) context.fill();
  if (rim || !filled) context.stroke();
}

/** Red, green, blue and opacity as one number, as an image holds them. */
export const packed = (rgba) => new Uint32Array(Uint8ClampedArray.from(rgba).buffer)[0];

/** An image of `packed` colours, whose cells run row by row from the bottom left. */
export function cellImage(side, colourAt) {
  const image = new ImageData(side, side);
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < side; row++) {
    const start = (side - 1 - row) * side;
    for (let x = 0; x < side; x++) pixels[start + x] = colourAt(row * side + x, x, row);
  }
  const canvas = make("canvas", { width: side, height: side });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
