// A square panel: the truth, what was seen, or one method's map.

import { bitCount, contextOf, make, mark } from "./drawing.js";

const FALSE_COLOUR = "#E00000";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Plane {
  constructor(view, title) {
    this.view = view;
    this.canvas = make("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": `${title}. The arrow keys go from point to point. When painting, Enter paints.`,
      onpointerdown: (event) => this.onPointer(event),
      onpointermove: (event) => this.onPointer(event),
      onpointerup: () => view.endStroke(),
      onpointercancel: () => view.endStroke(),
      onpointerleave: (event) => event.pointerType === "mouse" && view.point(null),
      onfocus: () => view.pointed === null && this.onKey({ key: "Home" }),
      onblur: () => view.point(null),
      onkeydown: (event) => this.onKey(event) && event.preventDefault(),
    });
    this.ring = make("span", { class: "ring", hidden: "" });
    this.swatch = make("span");
    const heading = make("div", {}, this.swatch, make("b", {}, title));
    this.caption = make("div", { class: "caption" });
    this.message = make("div", { class: "message" });
    const square = make("div", { class: "square" }, this.canvas, this.message, this.ring);
    this.element = make("div", { class: "plane" }, heading, square, this.caption);
  }

  /** From the map's units to a share of the square, measured from its top left. */
  share([x, y]) {
    const { reach } = this.view.run;
    return [(x + reach) / (2 * reach), (reach - y) / (2 * reach)];
  }

  pixel(place) {
    return this.share(place).map((share) => share * this.side);
  }

  onPointer(event) {
    const { view, canvas } = this;
    const box = canvas.getBoundingClientRect();
    const shares = [
      (event.clientX - box.left) / box.width,
      (box.bottom - event.clientY) / box.height,
    ];
    const place = shares.map((share) => (2 * share - 1) * view.run.reach);
    if (!view.brush) return view.point(view.run.nearest(place));
    if (event.type === "pointerdown") canvas.setPointerCapture(event.pointerId);
    if (canvas.hasPointerCapture(event.pointerId)) view.paint(place, this);
  }

  /** Whether the key did something. */
  onKey({ key }) {
    const { view } = this;
    const arrow = ARROWS[key];
    if (view.brush && (key === "Enter" || key === " ")) {
      view.paint(view.cursor, this);
      view.endStroke();
    } else if (view.brush && (arrow || key === "Home")) {
      const moved = view.cursor.map((value, axis) => value + 0.1 * (arrow?.[axis] ?? 0));
      view.cursor = moved.map((value) => Math.max(-1.4, Math.min(1.4, value)));
      this.showRing(view.cursor);
    } else if (arrow && view.pointed !== null) {
      view.point(view.run.nearest(view.run.place(view.pointed), arrow) ?? view.pointed);
    } else if (arrow || key === "Home") {
      view.point(view.run.nearest([0, 0], arrow ?? [0, 1]));
    } else if (key === "Escape") {
      view.point(null);
    } else {
      return false;
    }
    return true;
  }

  showRing(place) {
    this.ring.hidden = !place;
    if (!place) return;
    const [left, top] = this.share(place).map((share) => `${100 * share}%`);
    Object.assign(this.ring.style, { left, top });
  }

  begin(side = this.canvas.clientWidth) {
    this.side = side;
    this.context = contextOf(this.canvas, this.side, this.side);
    return this.context;
  }

  drawPoints(sets, scale, filled) {
    const { run } = this.view;
    const radius = scale * (sets.length > 800 ? 1.2 : 2) * Math.sqrt(this.side / 200);
    sets.forEach((set, point) => {
      const { marker, colour } = run.keyOf(set);
      const [x, y] = this.pixel(run.place(point));
      mark(this.context, marker, x, y, radius, colour, filled, this.view.rimOf(colour));
    });
  }

  drawBayes() {
    const radius = Math.min(1, this.side / 280);
    for (const dot of this.view.run.bayes) {
      mark(this.context, "o", ...this.pixel(dot), radius, this.view.ink, true);
    }
  }

  /** A true promotion gets a faint ring, so that the region under it can still be seen. */
  drawPromotions(promoted) {
    const { run, ink } = this.view;
    let [all, wrong] = [0, 0];
    promoted.forEach((set, point) => {
      if (!set) return;
      const falses = bitCount(set & ~run.truth[point]);
      [all, wrong] = [all + bitCount(set), wrong + falses];
      const [x, y] = this.pixel(run.place(point));
      this.context.globalAlpha = falses ? 0.9 : 0.3;
      const radius = Math.max(falses ? 2 : 0, this.side / 130);
      mark(this.context, falses ? "x" : "o", x, y, radius, falses ? FALSE_COLOUR : ink);
    });
    this.context.globalAlpha = 1;
    return `promoted: ${all - wrong} true ○, ${wrong} false ×`;
  }
}
