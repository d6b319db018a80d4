// The source of frames when there is no kernel. It obeys and answers as canvas.py does.
// `recipe` comes from recipe.py, and has the presets, the controls and the colours.

import { makeProblem } from "../trainer/points.js";
import { fineMap, RULES } from "../trainer/regions.js";
import { sigmoid } from "../trainer/tensor.js";
import { ANSWERS, checkedPaint, differences, pythonLine, toAddress } from "./address.js";
import { Pool } from "./pool.js";

const SHARED = ["width", "optimizer", "lr", "weight_decay", "epochs", "seed"];
const OF_THE_POINTS = ["shape", "points", "test_points", "noise", "seed", "painted"];
const OF_THE_ANNOTATOR = ["bias", "mistakes"];
const FRAMES = 25;
const SEEDS = 5;
const REDRAW_MS = 150;
const FOR_PRESENT = "p > 0.5 for present labels";
const NOT_SAVED = "The notebook will not save these changes. To keep them, copy the line below.";

const pick = (state, keys) => Object.fromEntries(keys.map((key) => [key, state[key]]));
const meanOf = (values) => values.reduce((a, b) => a + b) / values.length;
const asBytes = (logits) => new Uint8ClampedArray(logits.map((logit) => 255 * sigmoid(logit)));

function plusMinus(values, digits) {
  const mean = meanOf(values);
  const variance =
    (meanOf(values.map((v) => (v - mean) ** 2)) * values.length) / (values.length - 1);
  return `${mean.toFixed(digits)} ± ${Math.sqrt(variance).toFixed(digits)}`;
}

export class BrowserSource {
  /** Nothing is trained until `start`, or a command. `deliver` is given each reply. */
  constructor(recipe, deliver) {
    Object.assign(this, { recipe, deliver, state: recipe.state, look: {}, notice: recipe.notice });
    this.pool = new Pool(recipe.trainer, (isFinished) => (isFinished ? this.goOn() : this.soon()));
  }

  send({ action, key, value }) {
    if (action === "look") this.look = value;
    if (action === "look" && !this.runs) return; // a recorded run is still shown
    this.trouble = "";
    try {
      if (action === "move") this.move(key, value);
      else if (action === "paint") this.move("painted", [...this.state.painted, ...value]);
      else if (action === "preset") this.preset(value);
      else if (!this.runs) this.start(this.state, this.look);
    } catch (error) {
      if (!this.runs) this.start(this.state, this.look);
      Object.assign(this, { trouble: error.message, isNew: true });
    }
    if (action === "repeat") this.seeds = Math.max(this.seeds, SEEDS);
    if (["stop", "go on", "repeat"].includes(action)) this.isStopped = action === "stop";
    this.goOn();
  }

  move(key, value) {
    const { state, look } = this;
    if (key.startsWith("method ")) {
      if (value && !this.recipe.methods[value]) throw new Error("Only Python has that method.");
      const [slot, menus] = [Number(key.at(-1)) - 1, [...state.methods]];
      if (menus.includes(value)) menus[menus.indexOf(value)] = menus[slot]; // they change places
      menus[slot] = value;
      const methods = menus.filter(Boolean);
      if (methods.length < 2) throw new Error("Pick two to four different methods.");
      this.start({ ...state, methods }, { show: look.show });
    } else if (key === "rule") {
      const { isStopped = false } = this;
      this.start({ ...state, rule: value }, { ...look, repeats: this.seeds });
      this.isStopped = isStopped;
    } else {
      const painted =
        key === "shape" ? [] : checkedPaint(key === "painted" ? value : state.painted);
      this.start({ ...state, [key]: value, painted }, { show: look.show });
    }
  }

  /** Painted points stay, with the shape that they were painted on. */
  preset(name) {
    const { shape, painted } = this.state;
    this.start({ ...this.recipe.presets[name], ...(painted.length ? { shape, painted } : {}) }, {});
  }

  start(state, { repeats = 1, ...look }) {
    if (this.runs) this.notice = "";
    Object.assign(this, { state, look, seeds: repeats, isStopped: false, isNew: true });
    const spaced = Array.from({ length: FRAMES }, (_, i) => ((i + 1) * state.epochs) / FRAMES);
    this.epochs = [...new Set([1, ...spaced.map(Math.ceil)])];
    this.runs = [this.runOf(state)];
  }

  get shape() {
    return this.recipe.shapes[this.state.shape];
  }

  runOf(state) {
    const labels = this.shape.labels.length;
    const { train, test, seen, aboutTags, bayes } = makeProblem(state, labels, this.shape.points);
    const traces = state.methods.map((method) => {
      const { kind } = this.recipe.methods[method];
      const settings = pick(state, SHARED);
      for (const [key, value] of Object.entries(state)) {
        if (key.startsWith(`${method}__`)) settings[key.split("__")[1]] = value;
      }
      const job = { method, settings, labels, train, test, kind, seen: seen[kind] };
      let error = "";
      if (!train.sets.length) error = "There is nothing to learn from. Paint some points.";
      else if (kind !== "clean" && !seen[kind].some(Boolean)) {
        error = `No point has a label that is ${kind}. Paint some that do.`;
      }
      const problem = pick(state, [...OF_THE_POINTS, ...OF_THE_ANNOTATOR]);
      const key = JSON.stringify([method, settings, problem]);
      return this.pool.trace(key, { ...job, mapped: this.epochs }, error);
    });
    return { train, seen, aboutTags, bayes, traces };
  }

  get finishedRuns() {
    return this.runs.filter(({ traces }) => traces.every((trace) => trace.isFinished));
  }

  /** Start the next seed if this one has finished, set the workers going, and reply. */
  goOn() {
    while (this.finishedRuns.length === this.runs.length && this.runs.length < this.seeds) {
      this.runs.push(this.runOf({ ...this.state, seed: this.state.seed + this.runs.length }));
    }
    this.pool.work(this.runs.at(-1).traces, this.isStopped);
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.reply()); // a new worker starts only once this task ends
  }

  /** Drawing takes time from the workers, so only each method's first map is drawn at once. */
  soon() {
    const { traces } = this.runs[0];
    if (traces.some(({ frames }, method) => frames.length && !this.sent?.[method])) this.reply();
    else this.timer ??= setTimeout(() => this.reply(), REDRAW_MS);
  }

  reply() {
    this.timer = clearTimeout(this.timer);
    const scene = this.isNew ? this.scene() : null;
    if (scene) Object.assign(this, { isNew: false, sent: this.state.methods.map(() => 0) });
    const frames = this.runs[0].traces.flatMap((trace, method) => {
      const first = this.sent[method];
      this.sent[method] = trace.frames.length;
      return trace.frames.slice(first).map((frame, i) => this.frame(frame, method, first + i));
    });
    this.deliver({ scene, frames, progress: this.progress() });
  }

  /** If the points have one label each, every method is told so. */
  get hasOneLabel() {
    const { sets } = this.runs[0].train;
    const share = sets.filter((set) => set && !(set & (set - 1))).length / sets.length;
    return share >= (this.state.shape === "circles" ? 0.95 : 1);
  }

  ruleOf(method) {
    const { kind, rule: own } = this.recipe.methods[this.state.methods[method]];
    const { rule } = this.state;
    if (Object.hasOwn(RULES, rule)) return rule;
    if (rule === FOR_PRESENT && kind === "present") return "p > 0.5";
    return this.hasOneLabel ? "the top label" : own;
  }

  frame({ grid, onTrain, marks, promoted, wrongPseudoLabels }, method, index) {
    const [rule, labels] = [this.ruleOf(method), this.shape.labels.length];
    const [accuracy, length] = marks[rule];
    return {
      ...{ method, index, promoted, wrongPseudoLabels, accuracy, length },
      answers: () => fineMap(grid, labels, RULES[rule]),
      onGrid: () => asBytes(grid),
      onPoints: () => asBytes(onTrain),
    };
  }

  scene() {
    const { recipe, state, look, shape, epochs } = this;
    const { train, seen, aboutTags, bayes } = this.runs[0];
    const methods = state.methods.map((method) => recipe.methods[method]);
    const kinds = methods.map(({ kind }) => kind).filter((kind) => kind !== "clean");
    const shows = [{ words: ANSWERS, label: null, pair: null }];
    shape.labels.forEach((name, label) => {
      shows.push({ words: `probability of ${name}`, label, pair: null });
    });
    methods.forEach((a, i) => {
      methods.slice(i + 1).forEach((b, j) => {
        const words = `where ${a.title} and ${b.title} disagree`;
        shows.push({ words, label: null, pair: [i, i + 1 + j] });
      });
    });
    if (look.show && !shows.some(({ words }) => words === look.show)) {
      if (look.isFromAddress)
        this.trouble = `${this.trouble ?? ""} The maps cannot show “${look.show.slice(0, 60)}”.`;
      look.show = ANSWERS;
    }
    const distances = epochs.map((epoch) => Math.abs(epoch - look.epoch));
    const { preset, changes } = differences({ ...state, seed: 0 }, recipe.presets);
    return {
      ...shape,
      ...{ methods, epochs, shows, preset, isChanged: changes.length > 0, isInBrowser: true },
      presets: recipe.buttons,
      groups: this.groups(),
      points: train.x,
      truth: train.sets,
      seen: pick(seen, kinds),
      aboutTags,
      painted: state.painted,
      shape: state.shape,
      bayes: bayes?.dots ?? [],
      show: look.show ?? ANSWERS,
      index: look.epoch ? distances.indexOf(Math.min(...distances)) : null,
    };
  }

  groups() {
    const { recipe, state } = this;
    const control = (key) => {
      const usual = recipe.controls[key];
      const value = key.startsWith("method ") ? (state.methods[key.at(-1) - 1] ?? "") : state[key];
      if (usual.values.includes(value)) return { ...usual, value };
      const values = [...usual.values, value].sort((a, b) => (a ?? Infinity) - (b ?? Infinity));
      return { ...usual, value, values, words: values.map((each) => String(each ?? "off")) };
    };
    const group = (title, keys) => ({ title, controls: keys.map(control) });
    const own = state.methods.map((method) => {
      const keys = Object.keys(recipe.controls).filter((key) => key.startsWith(`${method}__`));
      return group(recipe.methods[method].title, keys);
    });
    const isMade = ["circles", "discs"].includes(state.shape);
    return [
      group("Methods", ["method 1", "method 2", "method 3", "method 4", "rule"]),
      ...own.filter(({ controls }) => controls.length),
      group("Data", ["shape", ...(isMade ? ["points", "test_points", "noise"] : []), "seed"]),
      group("Training", ["optimizer", "lr", "weight_decay", "width", "epochs"]),
      group("Annotator", OF_THE_ANNOTATOR),
    ];
  }

  progress() {
    const { state, runs, finishedRuns, seeds, isStopped } = this;
    const counted = [runs[0], ...finishedRuns.filter((run) => run !== runs[0])];
    const going = (run) => run.traces.filter((trace) => !trace.error);
    const reached = going(runs[0]).length
      ? Math.min(...going(runs[0]).map(({ frames }) => frames.length))
      : Math.max(...runs[0].traces.map(({ frames }) => frames.length));
    const look = {};
    if (this.look.epoch) look.epoch = this.look.epoch;
    else if (isStopped && reached < this.epochs.length) look.epoch = this.epochs[reached - 1] ?? 1;
    if (seeds > 1) look.repeats = seeds;
    if ((this.look.show ?? ANSWERS) !== ANSWERS) look.show = this.look.show;
    const marksOf = (measure) => meanOf(counted.map(({ bayes }) => bayes.marks[measure]));
    const epoch = Math.min(state.epochs, ...going(runs.at(-1)).map((trace) => trace.epoch));
    const methods = state.methods.map((_, method) => this.methodsProgress(method, counted));
    const told = state.shape === "circles" && !this.hasOneLabel ? this.recipe.severalLabels : "";
    const parts = [this.status(epoch, methods), this.notice, told, this.isInNotebook && NOT_SAVED];
    const status = parts.filter(Boolean).join(" ");
    return {
      ...{ reached, methods, seeds: counted.length, trouble: Boolean(this.trouble) },
      running: !isStopped && finishedRuns.length < seeds,
      unfinished: finishedRuns.length < seeds,
      done: (runs.length - 1 + epoch / state.epochs) / seeds,
      status: this.trouble || status,
      line: pythonLine(state, look, this.recipe.presets),
      address: toAddress(state, look, this.recipe.presets),
      best: runs[0].bayes ? [0, 1].map(marksOf) : null,
    };
  }

  status(epoch, methods) {
    const { state, seeds, isStopped } = this;
    const finished = this.finishedRuns.length;
    if (!this.runs[0].train.sets.length)
      return "Choose a label under “paint”, and draw on any map.";
    if (!finished)
      return `${isStopped ? "Stopped" : "Training:"} at epoch ${epoch} of ${state.epochs}.`;
    if (finished < seeds && !isStopped) return `Training seed ${finished + 1} of ${seeds}.`;
    const failed = state.methods.filter((_, i) => methods[i].failed);
    const titles = failed.map((method) => this.recipe.methods[method].title).join(" and ");
    const ending = titles && ` ${titles} failed or diverged.`;
    if (seeds === 1)
      return `Done.${ending} This is one seed: repeat it before you trust a small difference.`;
    const count = `${finished === seeds ? "Done:" : "Stopped after"} ${finished} of ${seeds} seeds.`;
    return `${count}${ending} The captions give the last epoch's mean ± deviation.`;
  }

  methodsProgress(method, counted) {
    const rule = this.ruleOf(method);
    const series = counted.map(({ traces }) =>
      traces[method].frames.map(({ marks }) => marks[rule]),
    );
    const shortest = series.reduce((a, b) => (b.length < a.length ? b : a));
    const band = (summarise) =>
      shortest.map((_, i) => [0, 1].map((measure) => summarise(series.map((s) => s[i][measure]))));
    const bands = [meanOf, (v) => Math.min(...v), (v) => Math.max(...v)].map(band);

    const { error, epoch, job } = counted[0].traces[method];
    const ends = series.filter((s) => s.length === this.epochs.length).map((s) => s.at(-1));
    const remarks = job.kind === "clean" ? ["It is given clean labels."] : [];
    if (ends.length > 1) {
      const [accuracy, length] = [0, 1].map((measure) => ends.map((end) => end[measure]));
      remarks.push(`${ends.length} seeds: ${plusMinus(accuracy, 3)}, ${plusMinus(length, 1)}.`);
    }
    const diverged = `It diverged in epoch ${epoch + 1}. Lower the learning rate.`;
    const remark = error === "diverged" ? diverged : error || remarks.join(" ");
    return { rule, bands, remark, failed: counted.some(({ traces }) => traces[method].error) };
  }

  close() {
    clearTimeout(this.timer);
    this.pool.close();
  }
}
