// The controls down the side, made from what controls.py describes.

import { make, setOptions } from "./drawing.js";
import { thumbnailMenu } from "./thumbnails.js";

export class Controls {
  constructor(send) {
    this.send = send;
    this.element = make("div", { class: "controls" });
    this.annotator = make("div", { class: "annotator" }); // it stands beside the tags' maps
    this.inputs = new Map();
  }

  /** Inputs are made again only if the list changes, so that a drag is never cut short. */
  show(groups, setValues) {
    const layout = JSON.stringify(groups.map((g) => [g.title, g.controls.map((c) => c.key)]));
    const controls = groups.flatMap((group) => group.controls);
    if (layout !== this.layout) {
      const { activeElement } = document;
      const focused = [...this.inputs].find(([, { input }]) => input.contains(activeElement));
      [this.layout, this.inputs] = [layout, new Map()];
      const boxes = groups.map((group) => this.group(group));
      this.annotator.replaceChildren(boxes.pop());
      this.element.replaceChildren(...boxes);
      for (const control of controls) this.set(control);
      const input = this.inputs.get(focused?.[0])?.input;
      (input?.querySelector("input:checked") ?? input)?.focus();
    } else if (setValues) {
      for (const control of controls) this.set(control);
    }
  }

  group({ title, controls }) {
    const heading = make("div", { class: "heading" }, title);
    const rows = controls.map((control) => this.row(title, control));
    return make("div", { class: "group", role: "group", "aria-label": title }, heading, ...rows);
  }

  row(title, control) {
    const { key, name, kind, help } = control;
    if (kind === "thumbnails") {
      const input = thumbnailMenu(control, (value) => this.send({ action: "move", key, value }));
      this.inputs.set(key, { input });
      return input;
    }
    const type = kind === "box" ? "checkbox" : "range";
    const input = kind === "menu" ? make("select") : make("input", { type });
    const entry = { input, kind, readout: make("span", { "aria-hidden": "true" }), values: [] };
    input.setAttribute("aria-label", key.includes("__") ? `${title} ${name}` : name);
    input.setAttribute("aria-description", help);
    input.addEventListener("input", () => {
      const positions = { menu: input.selectedIndex, box: Number(input.checked) };
      const position = positions[kind] ?? input.valueAsNumber;
      this.read(entry, position);
      this.send({ action: "move", key, value: entry.values[position] });
    });
    this.inputs.set(key, entry);
    if (/^method \d$/.test(key)) return make("span", { class: "half", "data-help": help }, input);
    const parts = [make("span", {}, name), input, entry.readout, make("small", {}, help)];
    return make("label", { class: kind, "data-help": help }, ...parts);
  }

  set({ key, kind, values, words, value }) {
    const entry = this.inputs.get(key);
    const { input } = entry;
    if (kind === "thumbnails") {
      input.querySelectorAll("input")[values.indexOf(value)].checked = true;
      return;
    }
    if (kind === "menu" || !entry.values.includes(value) || values.length > entry.values.length) {
      Object.assign(entry, { values, words });
      if (kind === "menu" && input.textContent !== words.join("")) setOptions(input, words);
      if (kind === "slider") input.max = values.length - 1;
    }
    const position = entry.values.indexOf(value);
    if (kind === "menu") input.selectedIndex = position;
    if (kind === "box") input.checked = value;
    if (kind === "slider") input.value = position;
    this.read(entry, position);
  }

  read({ kind, input, readout, words }, position) {
    if (kind !== "slider") return;
    readout.textContent = words[position];
    input.setAttribute("aria-valuetext", words[position]);
  }
}
