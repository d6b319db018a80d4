// The controls down the side, made from what controls.py describes.

import { make, setOptions } from "./drawing.js";

export class Controls {
  constructor(send) {
    this.send = send;
    this.element = make("div", { class: "controls" });
    this.inputs = new Map();
  }

  /** Inputs are made again only if the list changes, so that a drag is never cut short. */
  show(groups, setValues) {
    const layout = JSON.stringify(groups.map((g) => [g.title, g.controls.map((c) => c.key)]));
    const isNew = layout !== this.layout;
    if (isNew) {
      const focused = [...this.inputs].find(([, { input }]) => input === document.activeElement);
      [this.layout, this.inputs] = [layout, new Map()];
      this.element.replaceChildren(...groups.map((group) => this.group(group)));
      this.inputs.get(focused?.[0])?.input.focus();
    }
    if (!isNew && !setValues) return;
    for (const control of groups.flatMap((group) => group.controls)) this.set(control);
  }

  group({ title, controls }) {
    const rows = controls.map((control) => this.row(title, control));
    return make("fieldset", {}, make("legend", {}, title), ...rows);
  }

  row(title, { key, name, kind, help }) {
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
