// One run, as far as it has arrived.

import { FINE } from "../trainer/regions.js";
import { unpack } from "./drawing.js";

export const OTHER = -1; // the key for any set of labels that has no colour of its own

/** A frame from the kernel, whose map comes as runs of equal cells, in the form of the browser's. */
function decoded(frame) {
  function answers() {
    const [cells, sets] = [new Uint32Array(FINE * FINE), unpack(frame.sets, Uint32Array)];
    let start = 0;
    unpack(frame.counts, Uint16Array).forEach((count, i) => {
      cells.fill(sets[i], start, start + count);
      start += count;
    });
    return cells;
  }
  return {
    ...frame,
    answers,
    onGrid: () => unpack(frame.grid, Uint8Array),
    onPoints: () => unpack(frame.points, Uint8Array),
    promoted: unpack(frame.promoted, Uint32Array),
  };
}

export class Run {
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
    this.frames[frame.method][frame.index] = frame.answers ? frame : decoded(frame);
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
      const all = frame.onPoints();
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
