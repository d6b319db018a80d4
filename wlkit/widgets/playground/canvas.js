// The playground's view. It draws what scene.py sends, and tells canvas.py what the user did.
// It trains nothing and decides no answer. Users' names only ever become text nodes.

const FINE = 192; // cells along a side of a map of answers, as in regions.py
const COARSE = 64; // and of a map of probabilities
const OTHER = -1; // the key for any set of labels that has no colour of its own
const PROBABILITY = ["#CDB08A", "#F7F7F7", "#8F7BC9"]; // at 0, 0.5 and 1
const DARK_PROBABILITY = ["#8A6A3A", "#262626", "#7B63C9"];
const ON_DARK = { "#222222": "#FFFFFF", "#BBBBBB": "#606060" }; // ink and grey change places
const FALSE_COLOUR = "#E00000";
const PLAY_MS = 200;
const KEEP_MS = 600; // the quiet time after which the notebook's still picture is renewed
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const CORNERS = { "^": [3, 90], v: [3, 270], "<": [3, 180], ">": [3, 0], s: [4, 45], D: [4, 0] };

// ---- Small tools

function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function setOptions(select, words) {
  select.replaceChildren(...words.map((text) => make("option", {}, text)));
}

function unpack(text, Type) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Type(bytes.buffer);
}

const rgb = (hex) => [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
const brightness = ([r, g, b]) => (0.3 * r + 0.59 * g + 0.11 * b) / 255;
const blend = (a, b, share) => a.map((value, i) => value + share * (b[i] - value));
const bitCount = (set) => set.toString(2).replaceAll("0", "").length;

/** A cleared context that measures in CSS pixels, and is sharp on any screen. */
function contextOf(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.max(1, Math.round(width * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(height * devicePixelRatio));
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function stroke(context, points, colour, width, dash = []) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dash.map((length) => length * width));
  context.stroke();
  context.setLineDash([]);
}

/** `shape` is one of Matplotlib's markers. */
function mark(context, shape, x, y, radius, colour, filled) {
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
  Object.assign(context, { fillStyle: colour, strokeStyle: colour });
  context.lineWidth = shape === "x" ? 1.5 : 1;
  if (filled) context.fill();
  else context.stroke();
}

/** Red, green, blue and opacity as one number, as an image holds them. */
const packed = (rgba) => new Uint32Array(Uint8ClampedArray.from(rgba).buffer)[0];

/** An image of `packed` colours, whose cells run row by row from the bottom left. */
function cellImage(side, colourAt) {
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

function probabilityColour(p, scale) {
  const [low, middle, high] = scale.map(rgb);
  return p < 0.5 ? blend(low, middle, 2 * p) : blend(middle, high, 2 * p - 1);
}

// ---- One run, as far as it has arrived

class Run {
  constructor(scene) {
    Object.assign(this, scene);
    this.points = unpack(scene.points, Float32Array);
    this.truth = unpack(scene.truth, Uint32Array);
    this.seen = Object.entries(scene.seen).map(([kind, sets]) => [kind, unpack(sets, Uint32Array)]);
    this.frames = scene.methods.map(() => []);
    this.byNumber = new Map(scene.keys.map((key) => [key.number, key]));
    this.used = new Set();
    for (const sets of [this.truth, ...this.seen.map(([, sets]) => sets)]) this.noteKeys(sets);
  }

  keyOf(set) {
    return this.byNumber.get(set) ?? this.byNumber.get(OTHER);
  }

  noteKeys(sets) {
    for (const set of new Set(sets)) this.used.add(this.keyOf(set));
  }

  add(frame) {
    const sets = unpack(frame.sets, Uint32Array);
    const promoted = frame.promoted === null ? null : unpack(frame.promoted, Uint32Array);
    this.frames[frame.method][frame.index] = { ...frame, sets, promoted };
    this.hasPromotions ||= promoted !== null;
    this.noteKeys(sets);
  }

  /** The set of labels that a frame answers in each cell. */
  answers(frame) {
    const cells = new Uint32Array(FINE * FINE);
    let start = 0;
    unpack(frame.counts, Uint16Array).forEach((count, i) => {
      cells.fill(frame.sets[i], start, start + count);
      start += count;
    });
    return cells;
  }

  place(point) {
    return [this.points[2 * point], this.points[2 * point + 1]];
  }

  inWords(set) {
    return this.labels.filter((_, j) => (set >> j) & 1).join(" + ") || "none";
  }

  /** A place along one axis, in the user's own units, to about a hundredth of the map. */
  inUnits(axis, place) {
    const value = this.middle[axis] + this.unit[axis] * place;
    const digits = Math.floor(Math.log10(Math.abs(value) / this.unit[axis] + 1)) + 3;
    return String(Number(value.toPrecision(Math.min(digits, 15))));
  }

  /** The point nearest to (x, y), among those in `direction` if one is given. */
  nearest([x, y], direction) {
    let [best, least] = [null, direction ? Infinity : 0.15];
    for (let point = 0; point < this.truth.length; point++) {
      const [dx, dy] = [this.points[2 * point] - x, this.points[2 * point + 1] - y];
      const distance = Math.hypot(dx, dy);
      const isAhead = !direction || dx * direction[0] + dy * direction[1] > 0.7 * distance;
      if (isAhead && distance < least) [best, least] = [point, distance];
    }
    return best;
  }

  describe(point, index) {
    const place = this.place(point).map(
      (v, axis) => `${this.features[axis]} ${this.inUnits(axis, v)}`,
    );
    const lines = [place.join(", "), `True labels: ${this.inWords(this.truth[point])}`];
    for (const [kind, sets] of this.seen)
      lines.push(`Seen as ${kind}: ${this.inWords(sets[point])}`);
    this.methods.forEach(({ title }, method) => {
      const frame = this.frames[method][index];
      if (!frame) return;
      const all = unpack(frame.points, Uint8Array);
      const chances = this.labels.map((name, j) => [
        name,
        all[point * this.labels.length + j] / 255,
      ]);
      if (chances.length > 5) chances.sort((a, b) => b[1] - a[1]);
      const words = chances.slice(0, 5).map(([name, p]) => `${name} ${p.toFixed(2)}`);
      const added = frame.promoted?.[point]
        ? `; promoted ${this.inWords(frame.promoted[point])}`
        : "";
      lines.push(`${title}: ${words.join(", ")}${added}`);
    });
    return lines;
  }
}

// ---- A square panel: the truth, what was seen, or one method's map

class Plane {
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
    this.heading = make("b", { title }, title);
    this.caption = make("div", { class: "caption" });
    this.message = make("div", { class: "message" });
    const square = make("div", { class: "square" }, this.canvas, this.message, this.ring);
    this.element = make("div", { class: "plane" }, this.heading, square, this.caption);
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
    if (!view.brush) return view.point(view.run.nearest(place), this);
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
      view.point(view.run.nearest(view.run.place(view.pointed), arrow) ?? view.pointed, this);
    } else if (arrow || key === "Home") {
      view.point(view.run.nearest([0, 0], arrow ?? [0, 1]), this);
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
      mark(
        this.context,
        marker,
        ...this.pixel(run.place(point)),
        radius,
        this.view.visible(colour),
        filled,
      );
    });
  }

  drawBayes() {
    for (const line of this.view.run.bayes) {
      stroke(
        this.context,
        line.map((place) => this.pixel(place)),
        this.view.ink,
        1.2,
        [1, 2],
      );
    }
  }

  drawPromotions(promoted) {
    const { run, ink } = this.view;
    let [all, wrong] = [0, 0];
    promoted.forEach((set, point) => {
      if (!set) return;
      const falses = bitCount(set & ~run.truth[point]);
      [all, wrong] = [all + bitCount(set), wrong + falses];
      const [x, y] = this.pixel(run.place(point));
      mark(this.context, falses ? "x" : "o", x, y, 2.8, falses ? FALSE_COLOUR : ink, false);
    });
    return `promoted: ${all - wrong} true, ${wrong} false`;
  }
}

// ---- The curves

function drawCurves(view, canvas, measure) {
  const { run, progress, ink } = view;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const context = contextOf(canvas, width, height);
  const bands = progress.methods.map(({ bands }) =>
    bands.map((band) => band.map((m) => m[measure])),
  );
  const top = measure ? 10 * Math.ceil(Math.max(20, ...bands.flat(2)) / 10) : 1;
  const last = run.epochs.at(-1);
  const at = (epoch, value) => [
    26 + ((width - 32) * epoch) / last,
    height - 16 - ((height - 22) * value) / top,
  ];
  const along = (values) => values.map((value, i) => at(run.epochs[i], value));

  Object.assign(context, { font: "11px sans-serif", fillStyle: ink, textAlign: "right" });
  for (const value of [0, top / 2, top]) {
    stroke(context, [at(0, value), at(last, value)], "#8884", 1);
    context.fillText(value, 22, at(0, value)[1] + 4);
  }
  context.fillText(`epoch ${last}`, width - 2, height - 2);
  context.fillText("0", 30, height - 2);
  const shown = run.epochs[view.index];
  stroke(context, [at(shown, 0), at(shown, top)], "#888", 1);
  const best = progress.best?.[measure];
  if (best !== undefined) stroke(context, [at(0, best), at(last, best)], ink, 1.2, [1, 2]);
  bands.forEach(([mean, least, most], method) => {
    const colour = view.visible(run.methods[method].colour);
    context.beginPath();
    for (const [x, y] of [...along(least), ...along(most).reverse()]) context.lineTo(x, y);
    Object.assign(context, { fillStyle: colour, globalAlpha: 0.2 });
    context.fill();
    context.globalAlpha = 1;
    stroke(context, along(mean), colour, 1.8, run.methods[method].dash);
  });
}

// ---- The controls down the side

class Controls {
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

  row(title, { key, name, kind }) {
    const type = kind === "box" ? "checkbox" : "range";
    const input = kind === "menu" ? make("select") : make("input", { type });
    const entry = { input, kind, readout: make("span", { "aria-hidden": "true" }), values: [] };
    input.setAttribute("aria-label", key.includes("__") ? `${title} ${name}` : name);
    input.addEventListener("input", () => {
      const positions = { menu: input.selectedIndex, box: Number(input.checked) };
      const position = positions[kind] ?? input.valueAsNumber;
      this.read(entry, position);
      this.send({ action: "move", key, value: entry.values[position] });
    });
    this.inputs.set(key, entry);
    if (/^method \d$/.test(key)) return make("span", { class: "half" }, input);
    return make(
      "label",
      { class: kind },
      make("span", { title: name }, name),
      input,
      entry.readout,
    );
  }

  set({ key, kind, values, words, value }) {
    const entry = this.inputs.get(key);
    const { input } = entry;
    if (!entry.values.includes(value) || values.length > entry.values.length) {
      Object.assign(entry, { values, words });
      if (kind === "menu") setOptions(input, words);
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

// ---- The whole view. Without `send` there is no kernel, and it only replays.

class View {
  constructor(parent, send) {
    Object.assign(this, { send, pointed: null, brush: null, cursor: [0, 0], stroke: [] });
    this.controls = new Controls(send);
    this.build();
    parent.append(this.root);
    this.observer = new ResizeObserver(() => this.redraw(true));
    this.observer.observe(this.stage);
    // No event says that the notebook's theme has changed, so look at the text's colour.
    this.themeWatch = setInterval(() => {
      if (this.ink && getComputedStyle(this.root).color !== this.ink) this.redraw(true);
    }, 500);
  }

  build() {
    const button = (words, onclick) => make("button", { type: "button", onclick }, words);
    const labelled = (words, input) => make("label", {}, make("span", {}, words), input);
    const menu = (name, oninput) => make("select", { "aria-label": name, oninput });

    this.presets = make("div", { class: "bar", role: "group", "aria-label": "presets" });
    this.stop = button("Stop", () =>
      this.send({ action: this.progress.running ? "stop" : "go on" }),
    );
    this.repeat = button("Repeat over 5 seeds", () => this.send({ action: "repeat" }));
    this.status = make("div", { class: "status", role: "status" });
    this.play = button("Play", () => this.setPlaying(!this.playing));
    this.scrubber = make("input", {
      type: "range",
      "aria-label": "epoch",
      oninput: () => this.goTo(this.scrubber.valueAsNumber),
      onchange: () => this.tellLook(),
    });
    this.epoch = make("span", { class: "epoch" });
    this.shown = menu("show", () => {
      this.redraw(true);
      this.tellLook();
    });
    this.brushes = menu("paint", () => {
      this.brush = this.run.keys[this.brushes.selectedIndex - 1] ?? null;
      this.root.classList.toggle("painting", Boolean(this.brush));
      this.point(null);
    });
    this.clear = button("Clear paint", () =>
      this.send({ action: "move", key: "painted", value: [] }),
    );
    const saves = ["png", "svg", "pdf", "html"].map((value) => {
      const save = button(value.toUpperCase(), () => {
        this.setPlaying(false); // which tells the kernel the epoch that is shown
        this.send({ action: "save", value });
      });
      save.setAttribute("aria-label", `save as ${value.toUpperCase()}`);
      return save;
    });
    this.charts = [0, 1].map(() => ({ title: make("b"), canvas: make("canvas", { role: "img" }) }));
    const charts = this.charts.map(({ title, canvas }) => make("div", {}, title, canvas));
    this.curves = make("div", { class: "curves" }, ...charts);
    this.dataRow = make("div", { class: "data" });
    this.mapRow = make("div", { class: "maps" });
    this.legend = make("div", { class: "legend", role: "list", "aria-label": "legend" });
    this.tip = make("div", { class: "tip", role: "tooltip", "aria-live": "polite", hidden: "" });
    this.line = make("code", { tabindex: 0, role: "note", "aria-label": "this picture as Python" });

    const ifLive = (...parts) => (this.send ? parts : []);
    const bar = (...parts) => make("div", { class: "bar" }, ...parts);
    this.stage = make(
      "div",
      { class: "stage" },
      bar(...ifLive(this.stop, this.repeat), this.play, this.scrubber, this.epoch),
      bar(labelled("show", this.shown), ...ifLive(labelled("paint", this.brushes), this.clear)),
      this.status,
      this.dataRow,
      this.mapRow,
      this.legend,
    );
    this.root = make(
      "div",
      {
        class: "wlkit-playground wlkit-live tex2jax_ignore mathjax_ignore",
        // Jupyter would take the arrows, Enter and the letters. It may still have Ctrl-S.
        onkeydown: (event) => event.ctrlKey || event.metaKey || event.stopPropagation(),
      },
      ...ifLive(make("div", { class: "top" }, this.presets, bar("save", ...saves))),
      make("div", { class: "body" }, this.stage, ...ifLive(this.controls.element)),
      this.line,
      this.tip,
    );
  }

  /** `isLatest` is false if the user has moved a control since this reply was asked for. */
  receive({ scene, frames = [], progress }, isLatest = true) {
    if (scene) this.begin(scene, isLatest);
    if (!this.run) return;
    for (const frame of frames) this.run.add(frame);
    this.progress = progress;
    this.say(progress.status, progress.trouble);
    setText(this.line, progress.line);
    setText(this.stop, progress.unfinished && !progress.running ? "Go on" : "Stop");
    this.stop.setAttribute("aria-disabled", !progress.unfinished);
    const state = [progress.reached, progress.seeds, progress.running].join();
    if (scene || frames.length || state !== this.state) this.redraw(Boolean(scene));
    this.state = state;
  }

  begin(scene, isLatest) {
    const run = new Run(scene);
    Object.assign(this, { run, chosen: scene.index, pointed: null });
    this.setPlaying(false);
    this.controls.show(scene.groups, isLatest);
    if (!this.presets.children.length) {
      for (const [value, words] of Object.entries(scene.presets)) {
        const onclick = () => this.send({ action: "preset", value });
        this.presets.append(make("button", { type: "button", onclick }, words));
      }
    }
    setOptions(
      this.shown,
      run.shows.map(({ words }) => words),
    );
    this.shown.selectedIndex = run.shows.findIndex(({ words }) => words === scene.show);
    const brushes = run.keys.filter(({ number }) => number !== OTHER);
    this.brush = brushes.find(({ words }) => words === this.brush?.words) ?? null;
    setOptions(this.brushes, ["off", ...brushes.map(({ words }) => words)]);
    this.brushes.selectedIndex = brushes.indexOf(this.brush) + 1;
    this.root.classList.toggle("painting", Boolean(this.brush));
    this.clear.hidden = !run.painted;

    const titles = ["The truth", ...run.seen.map(([kind]) => `Seen: one ${kind} label`)];
    titles.push(...run.methods.map(({ title }) => title));
    if (JSON.stringify(titles) !== this.titles) {
      this.titles = JSON.stringify(titles);
      this.planes = titles.map((title) => new Plane(this, title));
      const elements = this.planes.map(({ element }) => element);
      this.dataRow.replaceChildren(...elements.slice(0, 1 + run.seen.length), this.curves);
      this.mapRow.replaceChildren(...elements.slice(1 + run.seen.length));
    }
    this.point(null);
  }

  say(words, isTrouble = false) {
    setText(this.status, words);
    this.status.classList.toggle("trouble", isTrouble);
  }

  // Which epoch is shown. None of this needs the kernel.

  get last() {
    return Math.max(0, this.progress.reached - 1);
  }

  get index() {
    return Math.min(this.chosen ?? this.last, this.last);
  }

  goTo(index) {
    this.chosen = index;
    this.redraw();
  }

  setPlaying(playing) {
    clearInterval(this.playing);
    const wasPlaying = this.playing;
    this.playing = null;
    setText(this.play, playing ? "Pause" : "Play");
    if (!playing) return wasPlaying && this.chosen !== null && this.tellLook();
    this.goTo(this.index < this.last ? this.index : 0);
    this.playing = setInterval(() => {
      if (this.index < this.last) this.goTo(this.index + 1);
      else if (!this.progress.running) this.setPlaying(false);
    }, PLAY_MS);
  }

  tellLook() {
    const follows = this.chosen === null || (this.index === this.last && !this.progress.running);
    const epoch = follows ? null : this.run.epochs[this.index];
    const show = this.run.shows[this.shown.selectedIndex].words;
    if (follows) this.chosen = null;
    this.send?.({ action: "look", value: { epoch, show } });
  }

  // Pointing and painting.

  point(point, plane = this.pointedIn) {
    Object.assign(this, { pointed: point, pointedIn: plane });
    for (const each of this.planes) each.showRing(point === null ? null : this.run.place(point));
    this.tip.hidden = point === null;
    if (point === null) return;
    this.tip.replaceChildren(
      ...this.run.describe(point, this.index).map((l) => make("div", {}, l)),
    );
    const [root, square] = [this.root, plane.canvas].map((e) => e.getBoundingClientRect());
    const left = Math.min(square.left - root.left, root.width - this.tip.offsetWidth);
    const isLow = square.bottom + this.tip.offsetHeight > Math.min(root.bottom, innerHeight);
    const top = (isLow ? square.top - this.tip.offsetHeight : square.bottom) - root.top;
    Object.assign(this.tip.style, { left: `${Math.max(0, left)}px`, top: `${top}px` });
  }

  paint([x, y], plane) {
    const [lastX, lastY] = this.stroke.at(-1) ?? [Infinity, Infinity];
    const isOnTheMap = Math.max(Math.abs(x), Math.abs(y)) <= this.run.reach;
    if (!isOnTheMap || Math.hypot(x - lastX, y - lastY) < 0.08) return;
    this.stroke.push([Number(x.toFixed(2)), Number(y.toFixed(2)), this.brush.number]);
    const colour = this.visible(this.brush.colour);
    mark(plane.context, this.brush.marker, ...plane.pixel([x, y]), 2.5, colour, true);
  }

  endStroke() {
    if (this.stroke.length) this.send({ action: "paint", value: this.stroke.splice(0) });
  }

  // Drawing.

  /** On a dark page, a dark colour is lightened. */
  visible(colour) {
    if (this.isDark && colour in ON_DARK) return ON_DARK[colour];
    if (!this.isDark || brightness(rgb(colour)) > 0.4) return colour;
    const lighter = blend(rgb(colour), [255, 255, 255], 0.4);
    return `#${lighter.map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;
  }

  redraw(everything = false) {
    this.everything ||= everything;
    this.frameRequest ??= requestAnimationFrame(() => {
      this.frameRequest = null;
      if (this.run && this.stage.clientWidth) this.draw();
    });
  }

  draw() {
    const { run, index, everything } = this;
    this.everything = false;
    if (everything) {
      this.ink = getComputedStyle(this.root).color;
      this.isDark = brightness(this.ink.match(/[\d.]+/g).map(Number)) > 0.5;
      this.scale = this.isDark ? DARK_PROBABILITY : PROBABILITY;
      this.root.classList.toggle("dark", this.isDark);
      this.overlaid = null;
      this.drawData();
    }
    Object.assign(this.scrubber, { max: run.epochs.length - 1, value: index });
    const words = `epoch ${run.epochs[index]} of ${run.epochs.at(-1)}`;
    this.scrubber.setAttribute("aria-valuetext", words);
    setText(this.epoch, words);
    for (const method of run.methods.keys()) this.drawMap(method, everything);
    [run.measure, "boundary length"].forEach((name, measure) => {
      const { title, canvas } = this.charts[measure];
      setText(title, name);
      canvas.setAttribute("aria-label", `${name} by epoch; each map's caption has its value`);
      drawCurves(this, canvas, measure);
    });
    this.drawLegend(everything);
    if (this.pointed !== null) this.point(this.pointed);
  }

  drawData() {
    const { run, planes } = this;
    planes[0].begin();
    planes[0].drawPoints(run.truth, 1, true);
    planes[0].drawBayes();
    const ranges = ["→", "↑"].map((arrow, axis) => {
      const [from, to] = [-run.reach, run.reach].map((end) => run.inUnits(axis, end));
      return make("span", {}, `${arrow} ${run.features[axis]}: ${from} to ${to} `);
    });
    planes[0].caption.replaceChildren(...ranges);
    run.seen.forEach(([kind, sets], i) => {
      const silent = sets.filter((set) => set === 0).length;
      planes[i + 1].begin();
      planes[i + 1].drawPoints(sets, 1, kind === "present");
      setText(planes[i + 1].caption, silent ? `${silent} points have none` : "");
    });
  }

  drawMap(method, everything) {
    const { run, index } = this;
    const plane = this.planes[1 + run.seen.length + method];
    const { rule, remark } = this.progress.methods[method];
    const { label, pair } = run.shows[this.shown.selectedIndex];
    const frame = run.frames[method][index];
    const rival = pair?.includes(method) ? run.frames[pair[0] + pair[1] - method][index] : null;
    const { running, methods } = this.progress;
    const isComing = !frame && (index < methods[method].bands[0].length || (running && !remark));
    const wanted = [frame, rival, remark, isComing];
    if (!everything && wanted.every((part, i) => part === plane.drawn?.[i])) return;
    plane.drawn = wanted;
    plane.canvas.dataset.epoch = frame ? run.epochs[index] : "";
    plane.heading.style.color = this.visible(run.methods[method].colour);
    plane.element.classList.toggle("stale", isComing); // the old map fades, and does not blink
    setText(plane.message, frame || isComing ? "" : remark || "Not trained yet.");
    if (isComing && plane.context) return;
    const context = plane.begin();
    if (!frame) return plane.caption.replaceChildren();

    const lines = [`accuracy ${frame.accuracy.toFixed(3)}, length ${frame.length.toFixed(1)}`];
    lines.push(`yes: ${rule}`);
    const image = label === null ? this.answerImage(frame, rival) : this.chanceImage(frame, label);
    context.drawImage(image, 0, 0, plane.side, plane.side);
    context.drawImage(this.overlay(plane), 0, 0, plane.side, plane.side);
    if (frame.promoted) lines.push(plane.drawPromotions(frame.promoted));
    plane.caption.replaceChildren(...[...lines, remark].map((line) => make("div", {}, line)));
  }

  /** The points and the Bayes rule, which lie over every map and are drawn once. */
  overlay(plane) {
    if (!this.overlaid) {
      this.overlaid = new Plane(this, "");
      this.overlaid.begin(plane.side);
      this.overlaid.drawPoints(this.run.truth, 0.6, true);
      this.overlaid.drawBayes();
    }
    return this.overlaid.canvas;
  }

  /** The regions with their borders. Beside a `rival`, only where the two disagree. */
  answerImage(frame, rival) {
    const { run } = this;
    const [cells, theirs] = [run.answers(frame), rival && run.answers(rival)];
    const tint = (set) => packed([...rgb(this.visible(run.keyOf(set).colour)), 255 * run.tint]);
    const tints = new Map([...new Set(frame.sets)].map((set) => [set, tint(set)]));
    const border = packed(this.isDark ? [230, 230, 230, 255] : [60, 60, 60, 255]);
    return cellImage(FINE, (cell, x, y) => {
      const set = cells[cell];
      if (theirs && theirs[cell] === set) return 0; // which is clear
      const changes = (x > 0 && cells[cell - 1] !== set) || (y > 0 && cells[cell - FINE] !== set);
      return changes ? border : tints.get(set);
    });
  }

  chanceImage(frame, label) {
    const [chances, labels] = [unpack(frame.grid, Uint8Array), this.run.labels.length];
    return cellImage(COARSE, (cell) => {
      return packed([...probabilityColour(chances[cell * labels + label] / 255, this.scale), 255]);
    });
  }

  drawLegend(everything) {
    const { run, ink } = this;
    const state = [run.used.size, run.hasPromotions, this.progress.seeds].join();
    if (!everything && state === this.legendState) return;
    this.legendState = state;
    const entries = [];
    const add = (words, draw) => {
      const canvas = make("canvas", { "aria-hidden": "true" });
      draw(contextOf(canvas, 22, 14));
      entries.push(make("span", { role: "listitem" }, canvas, words));
    };
    const dot = (shape, colour, filled) => (c) => mark(c, shape, 11, 7, 3.5, colour, filled);
    const line = (colour, width, dash) => (c) =>
      stroke(
        c,
        [
          [0, 7],
          [22, 7],
        ],
        colour,
        width,
        dash,
      );
    const area = (colour) => (c) => {
      Object.assign(c, { fillStyle: colour, strokeStyle: "#888" });
      c.fillRect(2, 0, 18, 14);
      c.strokeRect(2, 0, 18, 14);
    };
    for (const { words, marker, colour } of run.keys.filter((key) => run.used.has(key))) {
      add(words, (context) => {
        area(`${this.visible(colour)}${Math.round(255 * run.tint).toString(16)}`)(context);
        dot(marker, this.visible(colour), true)(context);
      });
    }
    if (run.seen.some(([kind]) => kind === "absent"))
      add("hollow: known absent", dot("s", "#888", false));
    if (run.bayes.length) add("the Bayes rule", line(ink, 1.2, [1, 2]));
    if (run.hasPromotions) {
      add("promoted, and true", dot("o", ink, false));
      add("promoted, and false", dot("x", FALSE_COLOUR, false));
    }
    const { label, pair } = run.shows[this.shown.selectedIndex];
    if (label !== null) this.scale.forEach((colour, i) => void add(`p = ${i / 2}`, area(colour)));
    if (pair) add("the two agree", area("#0000"));
    for (const { title, colour, dash } of run.methods)
      add(title, line(this.visible(colour), 1.8, dash));
    if (this.progress.seeds > 1) add(`range of ${this.progress.seeds} seeds`, area("#8884"));
    this.legend.replaceChildren(...entries);
  }

  close() {
    clearInterval(this.playing);
    clearInterval(this.themeWatch);
    this.observer.disconnect();
  }
}

// ---- The link to the kernel. canvas.py describes the messages.

function render({ model, el }) {
  const name = Math.random().toString(36).slice(2); // a widget can have several views
  let [outbox, awaited, sent, quiet, late] = [[], null, 0, null, null];

  /** One message is out at a time. Meanwhile a control's later value replaces its earlier one. */
  function send(command) {
    clearTimeout(quiet);
    const last = outbox.at(-1);
    const repeats = last?.action === command.action && last.key === command.key;
    if (repeats && !["paint", "save"].includes(command.action)) outbox.pop();
    outbox.push(command);
    if (!["look", "keep"].includes(command.action)) {
      late ??= setTimeout(() => view.say("Waiting for the kernel. Is a cell running?"), 1000);
    }
    flush();
  }

  function flush() {
    if (awaited || !outbox.length) return;
    awaited = `${name} ${++sent}`;
    model.send({ id: awaited, commands: outbox });
    outbox = [];
  }

  function receive(reply) {
    if (reply.id === awaited) {
      clearTimeout(late);
      [awaited, late] = [null, null];
      if (reply.file) download(reply.file);
    }
    if (reply.error) view.say(reply.error, true);
    else view.receive(reply, !awaited && !outbox.length);
    flush();
    if (awaited) return;
    for (const ticket of reply.tickets) model.send({ ticket });
    clearTimeout(quiet);
    if (reply.unkept && !reply.tickets.length) {
      quiet = setTimeout(() => view.playing || send({ action: "keep" }), KEEP_MS);
    }
  }

  const view = new View(el, send);
  view.say("Waiting for the kernel, which answers when every cell has run.");
  model.on("msg:custom", receive);
  send({ action: "hello" });
  return () => {
    model.off("msg:custom", receive);
    clearTimeout(quiet);
    view.close();
  };
}

function download({ name, content }) {
  const href = URL.createObjectURL(new Blob([unpack(content, Uint8Array)]));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Show a saved run, in the page that exports.py writes. */
export function replay(parent, run) {
  new View(parent, null).receive(run);
}

export default { render };
