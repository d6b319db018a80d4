// The live explorer. It looks up Python's numbers for the controls' positions, and draws them.

import { axes, colourStyle, drawn, frameOf, rowsOf, svg, swatch, WIDTH } from "./marks.js";

function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

class Explorer {
  constructor(host, scene) {
    this.scene = scene;
    this.positions = scene.controls.map((control) => control.start);
    this.updates = [];
    const controls = scene.controls.map((control, number) => this.control(control, number));
    const onclick = () => this.show(scene.controls.map((control) => control.start));
    const reset = html("button", { onclick }, "Reset");
    // In a shadow root, the page's styles do not reach the figure, and its static image is hidden.
    host
      .attachShadow({ mode: "open" })
      .append(
        html("style", {}, scene.style),
        html("div", { className: "controls" }, ...controls, reset),
        this.sentence("equation", scene.equation),
        html("div", { className: "plots" }, ...scene.plots.map((plot) => this.plot(plot))),
      );
    // Jupyter would take the arrows, Enter and the space bar.
    host.onkeydown = (event) => event.ctrlKey || event.metaKey || event.stopPropagation();
    this.show(this.positions);
  }

  show(positions) {
    this.positions = positions;
    for (const update of this.updates) update();
  }

  move(number, position) {
    this.show(this.positions.map((old, i) => (i === number ? position : old)));
  }

  /** `value`, with each table in it read at the controls' present positions. */
  resolved(value) {
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map((item) => this.resolved(item));
    if ("table" in value) {
      const { on, values } = this.scene.tables[value.table];
      const next = (index, i) => index * this.scene.controls[i].words.length + this.positions[i];
      return values[on.reduce(next, 0)];
    }
    const parts = Object.entries(value).map(([name, part]) => [name, this.resolved(part)]);
    const result = Object.fromEntries(parts);
    return value.kind === "Slice" ? result.whole.slice(result.start, result.stop) : result;
  }

  /** Call `draw` with `value` resolved, whenever that has changed. */
  watch(value, draw) {
    let last;
    this.updates.push(() => {
      const now = this.resolved(value);
      const text = JSON.stringify(now);
      if (text !== last) draw(now);
      last = text;
    });
  }

  control({ name, kind, words }, number) {
    const position = () => this.positions[number];
    if (kind === "button") {
      const button = html("button", { onclick: () => this.move(number, position() + 1) }, name);
      this.updates.push(() => {
        button.disabled = position() + 1 === words.length;
        button.textContent = button.disabled ? `${name} (no more until Reset)` : name;
      });
      return button;
    }
    if (kind === "choice") {
      const choices = words.map((word, i) => {
        const button = html("button", { onclick: () => this.move(number, i) }, word);
        this.updates.push(() => button.setAttribute("aria-pressed", position() === i));
        return button;
      });
      const group = html("div", { className: "choice" }, html("span", {}, name), ...choices);
      group.setAttribute("role", "group");
      group.setAttribute("aria-label", name);
      return group;
    }
    const oninput = () => this.move(number, slider.valueAsNumber);
    const slider = html("input", { type: "range", max: words.length - 1, oninput });
    const readout = html("b");
    readout.style.minWidth = `${Math.max(...words.map((word) => word.length))}ch`;
    slider.setAttribute("aria-label", name);
    this.updates.push(() => {
      slider.value = position();
      slider.setAttribute("aria-valuetext", words[position()]);
      readout.textContent = words[position()];
    });
    return html("label", {}, html("span", {}, name), slider, readout);
  }

  sentence(className, pieces) {
    const nodes = (piece) => {
      if (Array.isArray(piece)) return piece.flatMap(nodes);
      if (piece.kind !== "Term") return [String(piece)];
      const style = colourStyle(piece.colour, this.scene.ink);
      return [html("b", { style }, ...nodes(piece.text))];
    };
    const element = html("p", { className });
    this.watch(pieces, (now) => element.replaceChildren(...nodes(now)));
    return element;
  }

  plot(plot) {
    const { ink } = this.scene;
    const { x, y, aspect } = plot;
    const [rules, area, grips] = [svg("g"), svg("svg"), svg("g")]; // an inner svg clips its marks
    const picture = svg("svg", { class: "picture", role: "img" }, rules, area, grips);
    this.watch({ x, y, aspect, title: plot.title }, (now) => {
      const frame = frameOf(now);
      const box = { x: frame.left, y: frame.top };
      Object.assign(box, { width: frame.right - frame.left, height: frame.bottom - frame.top });
      for (const [name, value] of Object.entries(box)) area.setAttribute(name, value);
      area.setAttribute("viewBox", Object.values(box).join(" "));
      picture.setAttribute("viewBox", `0 0 ${WIDTH} ${frame.height}`);
      picture.setAttribute("aria-label", now.title);
      rules.replaceChildren(...axes(now, frame));
    });
    for (const mark of plot.marks) {
      const layer = (mark.kind === "Handle" ? grips : area).appendChild(svg("g"));
      this.watch({ x, y, aspect, mark }, (now) => {
        layer.replaceChildren(drawn(now.mark, frameOf(now), ink));
      });
    }
    this.followPointer(picture, plot);

    const named = plot.marks.filter((mark) => mark.name);
    const keys = named.map((mark) => html("span", {}, swatch(mark, ink), mark.name));
    const note = this.sentence("note", plot.note);
    note.setAttribute("aria-live", "polite");
    const legend = html("div", { className: "legend" }, ...keys);
    return html("figure", {}, this.sentence("title", plot.title), picture, legend, note);
  }

  /** A press takes the nearest handle, which then goes to its stop that is nearest the pointer. */
  followPointer(picture, plot) {
    const handles = plot.marks.filter((mark) => mark.kind === "Handle");
    if (!handles.length) return;
    const numberOf = (handle) => this.scene.tables[handle.position.table].on[0];
    const nearest = (distances) => distances.indexOf(Math.min(...distances));
    const distances = (handle, event) => {
      const now = this.resolved({ x: plot.x, y: plot.y, aspect: plot.aspect, handle });
      const { x, y } = frameOf(now);
      const { left, top, width } = picture.getBoundingClientRect();
      const [a, b] = [event.clientX - left, event.clientY - top].map((v) => (v * WIDTH) / width);
      const stops = rowsOf(now.handle.x, now.handle.y);
      return stops.map((stop) => Math.hypot(x(stop[0]) - a, y(stop[1]) - b));
    };
    const hovered = handles.find((handle) => handle.follows_hover);
    let held = null;
    const follow = (event) => {
      const handle = held ?? hovered;
      if (handle) this.move(numberOf(handle), nearest(distances(handle, event)));
    };
    picture.classList.add("movable");
    picture.onpointerdown = (event) => {
      if (event.button) return;
      const away = handles.map((one) => distances(one, event)[this.positions[numberOf(one)]]);
      held = handles[nearest(away)];
      picture.setPointerCapture(event.pointerId);
      if (event.pointerType !== "touch") follow(event); // a finger may mean to scroll
    };
    picture.onpointermove = (event) => {
      const isSideways = Math.abs(event.movementX) >= Math.abs(event.movementY);
      if (event.pointerType !== "touch" || isSideways) follow(event);
    };
    picture.onpointerup = follow;
    picture.onlostpointercapture = () => {
      held = null;
    };
  }
}

/** The same output may be shown more than once on a page. */
export function openAll(selector, scene) {
  for (const host of document.querySelectorAll(selector)) {
    if (!host.shadowRoot) new Explorer(host, scene);
  }
}
