// The playground's one view. It draws the frames of a source, the kernel or the browser's trainer,
// and tells that source what the user did. Users' names only ever become text nodes.

import { Controls } from "./controls.js";
import { drawCurves } from "./curves.js";
import { blend, brightness, make, mark, rgb, setOptions, setText } from "./drawing.js";
import { drawData, drawMap, explanationsOf, legendOf } from "./maps.js";
import { partsOf } from "./parts.js";
import { Plane } from "./plane.js";
import { OTHER, Run } from "./run.js";
import { saveSnapshot } from "./snapshot.js";

const PLAY_MS = 200;

export class View {
  /** `send` takes each command to the source. `explained` are the methods that get a line under
   * the playground, if not those on show, and `lessons` is where those lines link to. */
  constructor(parent, send, { explained, lessons } = {}) {
    Object.assign(this, { explained, lessons });
    Object.assign(this, { send, pointed: null, brush: null, cursor: [0, 0], stroke: [] });
    this.earlierPaint = []; // for Undo: each is a shape, and the points that were painted on it
    this.controls = new Controls(send);
    Object.assign(this, partsOf(this));
    parent.append(this.root);
    this.observer = new ResizeObserver(() => this.fit());
    this.observer.observe(this.root);
    // No event says that the notebook's theme has changed, so look at the text's colour.
    this.watch = setInterval(() => {
      const side = this.planes?.at(-1).canvas.clientWidth;
      const hasChanged = getComputedStyle(this.root).color !== this.ink || side !== this.side;
      if (this.ink && hasChanged) this.redraw(true);
    }, 500);
  }

  /** These classes stand in for container queries, which Safari has only from version 16. */
  fit() {
    const width = this.root.clientWidth;
    if (!width || width === this.width) return;
    this.width = width;
    requestAnimationFrame(() => {
      this.root.classList.toggle("wide", width >= 1000);
      this.root.classList.toggle("narrow", width < 900);
      this.root.classList.toggle("phone", width < 640);
    });
    this.redraw(true);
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
    this.stop.classList.toggle("main", progress.unfinished);
    this.play.classList.toggle("main", !progress.unfinished);
    this.status.style.setProperty("--done", progress.running ? progress.done : 0);
    const state = [progress.reached, progress.seeds, progress.running].join();
    if (scene || frames.length || state !== this.state) this.redraw(Boolean(scene));
    this.state = state;
  }

  begin(scene, isLatest) {
    const hasLostPaint = this.run?.painted.length && !scene.painted.length;
    this.rememberPaint(scene);
    const run = new Run(scene);
    Object.assign(this, { run, chosen: null, pointed: null });
    this.setPlaying(false);
    this.chosen = scene.index;
    this.controls.show(scene.groups, isLatest);
    this.showPresets();
    if (hasLostPaint && this.earlierPaint.length) {
      setText(this.hint, "The painted points are put away. “Undo paint” brings them back.");
    }
    this.root.classList.toggle("in-browser", Boolean(scene.isInBrowser));
    this.root.dataset.maps = run.methods.length;

    const explained = explanationsOf(this.explained ?? run.methods, this.lessons);
    this.explanations.replaceChildren(...explained);

    const shows = run.shows.map(({ words }) => words);
    setOptions(this.shown, shows);
    this.shown.selectedIndex = shows.indexOf(scene.show);
    const brushes = run.keys.filter(({ number }) => number !== OTHER);
    setOptions(this.brushes, ["off", ...brushes.map(({ words }) => words)]);
    this.setBrush(brushes.findIndex(({ words }) => words === this.brush?.words));
    this.clear.hidden = !run.painted.length;
    this.undo.hidden = !this.earlierPaint.length;

    const titles = ["The truth", ...run.seen.map(([kind]) => `Seen as ${kind}`)];
    titles.push(...run.methods.map(({ title }) => title));
    if (JSON.stringify(titles) !== this.titles) {
      this.titles = JSON.stringify(titles);
      this.planes = titles.map((title) => new Plane(this, title));
      const elements = this.planes.map(({ element }) => element);
      this.dataRow.replaceChildren(...elements.slice(0, 1 + run.seen.length));
      this.mapRow.replaceChildren(...elements.slice(1 + run.seen.length));
    }
    this.point(null);
  }

  showPresets() {
    const { presets, preset, isChanged } = this.run;
    Object.entries(presets).forEach(([value, { words }], i) => {
      const onclick = () => this.send({ action: "preset", value });
      if (!this.presets.children[i]) {
        this.presets.append(make("button", { type: "button", onclick }, words));
      }
      this.presets.children[i].setAttribute("aria-pressed", value === preset && !isChanged);
    });
    const own = `Your own settings. The nearest preset is “${presets[preset].words}”.`;
    setText(this.hint, isChanged ? own : presets[preset].hint);
  }

  /** Show the sentence of the control that `element` belongs to, or else the preset's. */
  explain(element) {
    setText(this.help, element?.closest?.("[data-help]")?.dataset.help ?? "");
  }

  say(words, isTrouble = false) {
    setText(this.status, words);
    this.status.classList.toggle("trouble", isTrouble);
  }

  // Which epoch is shown, and what of it.

  get show() {
    return this.run.shows[this.shown.selectedIndex];
  }

  get last() {
    return Math.max(0, this.progress.reached - 1);
  }

  get index() {
    return Math.min(this.chosen ?? this.last, this.last);
  }

  goTo(index) {
    if (this.run.hasOneEpoch) return this.send({ action: "go on" }); // which trains it again
    this.chosen = index;
    this.redraw();
  }

  setPlaying(playing) {
    if (playing && this.run.hasOneEpoch) return this.goTo(0);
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
    if (follows) this.chosen = null;
    this.send({ action: "look", value: { epoch, show: this.show.words } });
  }

  // Pointing and painting.

  point(point) {
    this.pointed = point;
    for (const each of this.planes) each.showRing(point === null ? null : this.run.place(point));
    this.tip.hidden = point === null;
    if (point === null) return;
    const lines = this.run.describe(point, this.index);
    this.tip.replaceChildren(...lines.map((line) => make("div", {}, line)));
  }

  /** `position` is that of a key, or -1 for no brush. */
  setBrush(position) {
    this.brush = this.run.keys[position] ?? null;
    this.brushes.selectedIndex = position + 1;
    this.root.classList.toggle("painting", Boolean(this.brush));
  }

  paint([x, y], plane) {
    const [lastX, lastY] = this.stroke.at(-1) ?? [Infinity, Infinity];
    const isOnTheMap = Math.max(Math.abs(x), Math.abs(y)) <= this.run.reach;
    if (!isOnTheMap || Math.hypot(x - lastX, y - lastY) < 0.08) return;
    this.stroke.push([Number(x.toFixed(2)), Number(y.toFixed(2)), this.brush.number]);
    if (!plane.context) return; // it is not drawn yet, and will get the point with the next run
    const { marker, colour } = this.brush;
    mark(plane.context, marker, ...plane.pixel([x, y]), 2.5, colour, true, this.rimOf(colour));
  }

  endStroke() {
    if (this.stroke.length) this.send({ action: "paint", value: this.stroke.splice(0) });
  }

  rememberPaint({ painted }) {
    const [now, next] = [this.run?.painted, painted].map((points) => JSON.stringify(points));
    if (this.awaitedPaint === next) this.awaitedPaint = null;
    else if (this.run && now !== next && !this.awaitedPaint) {
      this.earlierPaint.push([this.run.shape, this.run.painted]);
    }
  }

  undoPaint() {
    const [shape, painted] = this.earlierPaint.pop();
    this.awaitedPaint = JSON.stringify(painted);
    if (shape !== this.run.shape) this.send({ action: "move", key: "shape", value: shape });
    this.send({ action: "move", key: "painted", value: painted });
  }

  // Drawing.

  /** On a dark page, a dark line is lightened. */
  readable(colour) {
    const lightness = brightness(rgb(colour));
    if (!this.isDark || lightness > 0.4) return colour;
    return `rgb(${blend(rgb(colour), [255, 255, 255], lightness < 0.2 ? 0.8 : 0.35).join()})`;
  }

  /** A label keeps its colour in both themes, so on a dark page a dark point needs a rim. */
  rimOf(colour) {
    return this.isDark && brightness(rgb(colour)) < 0.3 ? "#FFFFFF90" : null;
  }

  redraw(everything = false) {
    this.everything ||= everything;
    this.frameRequest ??= requestAnimationFrame(() => {
      this.frameRequest = null;
      if (this.run && this.mapRow.clientWidth) this.draw();
    });
  }

  draw() {
    const { run, index, everything } = this;
    this.everything = false;
    if (everything) {
      this.ink = getComputedStyle(this.root).color;
      this.isDark = brightness(this.ink.match(/[\d.]+/g).map(Number)) > 0.5;
      this.root.classList.toggle("dark", this.isDark);
      Object.assign(this, { overlaid: null, side: this.planes.at(-1).canvas.clientWidth });
      drawData(this);
    }
    Object.assign(this.scrubber, { max: run.epochs.length - 1, value: index });
    const words = `epoch ${run.epochs[index]} of ${run.epochs.at(-1)}`;
    this.scrubber.setAttribute("aria-valuetext", words);
    setText(this.epoch, words);
    for (const method of run.methods.keys()) drawMap(this, method, everything);
    [run.measure, "boundary length"].forEach((name, measure) => {
      const { title, canvas } = this.charts[measure];
      setText(title, name[0].toUpperCase() + name.slice(1));
      canvas.setAttribute("aria-label", `${name} by epoch; each map's caption has its value`);
      drawCurves(this, canvas, measure);
    });
    const listed = [run.used.size, this.progress.seeds].join();
    if (everything || listed !== this.listed) this.legend.replaceChildren(...legendOf(this));
    this.listed = listed;
    if (this.pointed !== null) this.point(this.pointed);
  }

  saveSnapshot() {
    const sections = [this.mapRow, this.legend, this.dataRow, this.curves];
    saveSnapshot(sections, this.isDark ? "#22252B" : "#FFFFFF");
  }

  close() {
    clearInterval(this.playing);
    clearInterval(this.watch);
    this.observer.disconnect();
    this.root.remove();
  }
}
