// From logits to answers, and maps of them, as in regions.py and rules.py.
// An answer is a set of labels as one number, in which label j counts 2 ** j.

import { sigmoid } from "./tensor.js";

export const REACH = 1.5;
export const COARSE = 64; // cells along a side, where the models are asked
export const FINE = 192; // and where their answers are drawn

export const centreOf = (cell, cells) => ((cell + 0.5) * 2 * REACH) / cells - REACH;

/** The centre of every coarse cell as x and y, row by row from the bottom left. */
export const GRID = Float64Array.from({ length: 2 * COARSE ** 2 }, (_, i) => {
  const cell = i >> 1;
  return centreOf(i % 2 ? Math.floor(cell / COARSE) : cell % COARSE, COARSE);
});

function setAbove(row, level) {
  let set = 0;
  for (let j = 0; j < row.length; j++) if (row[j] > level) set |= 1 << j;
  return set;
}

function topLabel(row, besides = 0) {
  let best = -1;
  for (let j = 0; j < row.length; j++) {
    if (!((besides >> j) & 1) && (best < 0 || row[j] > row[best])) best = j;
  }
  return 1 << best;
}

function highInRow(row, share) {
  let [low, high] = [row[0], row[0]];
  for (let j = 1; j < row.length; j++) {
    low = Math.min(low, row[j]);
    high = Math.max(high, row[j]);
  }
  const p = sigmoid(low) + share * (sigmoid(high) - sigmoid(low));
  return setAbove(row, Math.log(p / (1 - p))) | topLabel(row);
}

export const RULES = {
  "p > 0.5": (row) => setAbove(row, 0),
  "p > 0.75": (row) => setAbove(row, Math.log(3)),
  "the top label": (row) => topLabel(row),
  "the top two labels": (row) => topLabel(row) | topLabel(row, topLabel(row)),
  "upper half of the range": (row) => highInRow(row, 0.5),
  "top fifth of the range": (row) => highInRow(row, 0.8),
};

export function decide(logits, labels, rule) {
  const [answers, row] = [new Uint32Array(logits.length / labels), new Float64Array(labels)];
  for (let i = 0; i < answers.length; i++) {
    for (let j = 0; j < labels; j++) row[j] = logits[i * labels + j];
    answers[i] = rule(row);
  }
  return answers;
}

/** Fill `row` with the coarse grid's values at (x, y), by bilinear interpolation. */
export function interpolate(grid, x, y, row) {
  const inCells = COARSE / (2 * REACH);
  const u = Math.min(COARSE - 1, Math.max(0, (x + REACH) * inCells - 0.5));
  const v = Math.min(COARSE - 1, Math.max(0, (y + REACH) * inCells - 0.5));
  const left = Math.min(COARSE - 2, Math.floor(u));
  const bottom = Math.min(COARSE - 2, Math.floor(v));
  const labels = row.length;
  for (let j = 0; j < labels; j++) {
    const below = (bottom * COARSE + left) * labels + j;
    const above = below + COARSE * labels;
    const low = grid[below] + (u - left) * (grid[below + labels] - grid[below]);
    const high = grid[above] + (u - left) * (grid[above + labels] - grid[above]);
    row[j] = low + (v - bottom) * (high - low);
  }
  return row;
}

export function fineMap(grid, labels, rule) {
  const [answers, row] = [new Uint32Array(FINE * FINE), new Float64Array(labels)];
  for (let cell = 0; cell < answers.length; cell++) {
    const y = centreOf(Math.floor(cell / FINE), FINE);
    answers[cell] = rule(interpolate(grid, centreOf(cell % FINE, FINE), y, row));
  }
  return answers;
}

/** The total length of the borders in a map, by Crofton's formula. */
export function borderLength(answers) {
  const side = Math.sqrt(answers.length);
  let [straight, diagonal] = [0, 0];
  for (let cell = 0; cell < answers.length; cell++) {
    const hasRight = cell % side < side - 1;
    const hasAbove = cell + side < answers.length;
    if (hasRight) straight += answers[cell] !== answers[cell + 1];
    if (hasAbove) straight += answers[cell] !== answers[cell + side];
    if (hasRight && hasAbove) {
      diagonal += answers[cell] !== answers[cell + side + 1];
      diagonal += answers[cell + 1] !== answers[cell + side];
    }
  }
  return (Math.PI / 8) * ((2 * REACH) / side) * (straight + diagonal / Math.SQRT2);
}

export function shareRight(answers, truth) {
  return answers.filter((set, i) => set === truth[i]).length / truth.length;
}
