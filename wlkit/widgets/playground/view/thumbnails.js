// The choice of data, as radio buttons that each show their points.

import { REACH } from "../trainer/regions.js";
import { contextOf, make, mark } from "./drawing.js";

const THUMBNAIL_SIDE = 60;

function thumbnail(points) {
  const canvas = make("canvas", { "aria-hidden": "true" });
  const context = contextOf(canvas, THUMBNAIL_SIDE, THUMBNAIL_SIDE);
  const pixel = (place) => (THUMBNAIL_SIDE * (place + REACH)) / (2 * REACH);
  for (const [x, y, colour] of points) mark(context, "o", pixel(x), pixel(-y), 2, colour, true);
  return canvas;
}

export function thumbnailMenu({ name, help, values, thumbnails }, choose) {
  const group = `shape ${Math.random()}`; // a page may have several playgrounds
  const choices = values.map((value, i) => {
    const radio = make("input", { type: "radio", name: group, oninput: () => choose(value) });
    return make("label", {}, radio, thumbnail(thumbnails[i]), value);
  });
  const attributes = { class: "thumbnails", role: "radiogroup", "data-help": help };
  return make("div", { ...attributes, "aria-label": name, "aria-description": help }, ...choices);
}
