// What is drawn in the square panels, and the legend that explains it.

import { COARSE, FINE } from "../trainer/regions.js";
import {
  blend,
  cellImage,
  contextOf,
  make,
  mark,
  packed,
  rgb,
  setText,
  stroke,
} from "./drawing.js";
import { Plane } from "./plane.js";

const PROBABILITY = ["#CDB08A", "#F7F7F7", "#8F7BC9"]; // at 0, 0.5 and 1
const DARK_PROBABILITY = ["#8A6A3A", "#262626", "#7B63C9"];

const scaleOf = (view) => (view.isDark ? DARK_PROBABILITY : PROBABILITY);

export function drawData({ run, planes }) {
  planes[0].begin();
  planes[0].drawPoints(run.truth, 1, true);
  planes[0].drawBayes();
  const ranges = ["→", "↑"].map((arrow, axis) => {
    const [from, to] = [-run.reach, run.reach].map((end) => run.inUnits(axis, end));
    return make("div", {}, `${arrow} ${run.features[axis]}: ${from} to ${to}`);
  });
  planes[0].caption.replaceChildren(...(run.shape === "your data" ? ranges : []));
  run.seen.forEach(([kind, sets], i) => {
    planes[i + 1].begin();
    planes[i + 1].drawPoints(sets, 1, kind === "present");
    setText(planes[i + 1].caption, run.aboutTags[kind]);
  });
}

export function drawMap(view, method, everything) {
  const { run, index, progress } = view;
  const plane = view.planes[1 + run.seen.length + method];
  const { rule, remark, bands, failed } = progress.methods[method];
  const { label, pair } = view.show;
  const frame = run.frames[method][index];
  const rival = pair?.includes(method) ? run.frames[pair[0] + pair[1] - method][index] : null;
  const isComing = !frame && (index < bands[0].length || (progress.running && !failed));
  const wanted = [frame, rival, remark, isComing];
  if (!everything && wanted.every((part, i) => part === plane.drawn?.[i])) return;
  plane.drawn = wanted;
  plane.canvas.dataset.epoch = frame ? run.epochs[index] : "";
  const { colour, dash } = run.methods[method];
  plane.swatch.replaceChildren(swatch(line(view.readable(colour), 2.5, dash)));
  plane.element.classList.toggle("stale", isComing); // the old map fades, and does not blink
  setText(plane.message, frame || isComing ? "" : remark || "Not trained yet.");
  if (isComing && plane.context) return;
  const context = plane.begin();
  if (!frame) return plane.caption.replaceChildren();

  const image = label === null ? answerImage(view, frame, rival) : chanceImage(view, frame, label);
  context.drawImage(image, 0, 0, plane.side, plane.side);
  context.drawImage(overlay(view, plane), 0, 0, plane.side, plane.side);
  const figures = `accuracy ${frame.accuracy.toFixed(3)}, length ${frame.length.toFixed(1)}`;
  const notes = [`predicts: ${rule}`, frame.promoted && plane.drawPromotions(frame.promoted)];
  const wrong = `wrong pseudo-labels: ${(100 * frame.wrongPseudoLabels).toFixed(1)}%`;
  plane.caption.replaceChildren(
    make("div", { class: "figures" }, figures),
    ...notes.filter(Boolean).map((note) => make("div", { class: "note" }, note)),
    make("div", { class: "remark" }, frame.promoted ? wrong : ""),
    make("div", { class: "remark" }, remark),
  );
}

/** The points and the Bayes rule, which lie over every map and are drawn once. */
function overlay(view, plane) {
  if (!view.overlaid) {
    view.overlaid = new Plane(view, "");
    view.overlaid.begin(plane.side);
    view.overlaid.drawPoints(view.run.truth, 0.6, true);
    view.overlaid.drawBayes();
  }
  return view.overlaid.canvas;
}

/** The regions with their borders. Beside a `rival`, only where the two disagree. */
function answerImage({ run, isDark }, frame, rival) {
  const [cells, theirs, tints] = [frame.answers(), rival?.answers(), new Map()];
  const border = packed(isDark ? [230, 230, 230, 255] : [60, 60, 60, 255]);
  const image = cellImage(FINE, (cell, x, y) => {
    const set = cells[cell];
    if (theirs && theirs[cell] === set) return 0; // which is clear
    if ((x > 0 && cells[cell - 1] !== set) || (y > 0 && cells[cell - FINE] !== set)) return border;
    if (!tints.has(set)) tints.set(set, packed([...rgb(run.keyOf(set).colour), 255 * run.tint]));
    return tints.get(set);
  });
  run.noteKeys(tints.keys());
  return image;
}

function chanceImage(view, frame, label) {
  const [chances, labels] = [frame.onGrid(), view.run.labels.length];
  const [low, middle, high] = scaleOf(view).map(rgb);
  const colours = Array.from({ length: 256 }, (_, byte) => {
    const p = byte / 255;
    return packed([...(p < 0.5 ? blend(low, middle, 2 * p) : blend(middle, high, 2 * p - 1)), 255]);
  });
  return cellImage(COARSE, (cell) => colours[chances[cell * labels + label]]);
}

function swatch(draw) {
  const canvas = make("canvas", { class: "swatch", "aria-hidden": "true" });
  draw(contextOf(canvas, 22, 14));
  return canvas;
}

function line(colour, width, dash) {
  const ends = [0, 22].map((x) => [x, 7]);
  return (context) => stroke(context, ends, colour, width, dash);
}

const area = (colour) => (context) => {
  context.fillStyle = colour;
  context.fillRect(2, 0, 18, 14);
};

export function legendOf(view) {
  const { run, ink, progress } = view;
  const entries = [];
  const add = (words, draw) =>
    entries.push(make("span", { role: "listitem" }, swatch(draw), words));
  for (const { words, marker, colour } of run.keys.filter((key) => run.used.has(key))) {
    add(words, (context) => {
      area(`${colour}${Math.round(255 * run.tint).toString(16)}`)(context);
      mark(context, marker, 11, 7, 3.5, colour, true, view.rimOf(colour));
    });
  }
  if (run.bayes.length) add("the Bayes rule", line(ink, 1.2, [1, 2]));
  if (view.show.label !== null) {
    for (const [i, colour] of scaleOf(view).entries()) add(`p = ${i / 2}`, area(colour));
  }
  if (view.show.pair) add("no colour: the two agree", area("#0000"));
  if (progress.seeds > 1) add(`range of ${progress.seeds} seeds`, area("#8884"));
  return entries;
}

/** A line on each method. `lessons` is the address of the lessons' folder, if there is one. */
export function explanationsOf(methods, lessons) {
  return methods
    .filter(({ about }) => about)
    .map(({ title, about, lesson }) => {
      const line = make("p", {}, make("b", {}, title), ` ${about} `);
      if (lessons && lesson) {
        line.append(
          make("a", { href: `${lessons}/${lesson}.html` }, `Lesson ${lesson.slice(0, 2)}`),
        );
      }
      return line;
    });
}
