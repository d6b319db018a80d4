// Accuracy and boundary length against the epoch.

import { DROPS } from "../trainer/loop.js";
import { contextOf, stroke } from "./drawing.js";

/** Round values from at most `low` to at least `high`, about `count` steps apart. */
function ticks(low, high, count) {
  const rough = Math.max(high - low, 0.02) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step + 1e-9);
  const steps = Math.max(1, Math.ceil(high / step - 1e-9) - first);
  return Array.from({ length: steps + 1 }, (_, i) => Number(((first + i) * step).toFixed(6)));
}

export function drawCurves(view, canvas, measure) {
  const { run, progress, ink } = view;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const context = contextOf(canvas, width, height);
  const bands = progress.methods.map(({ bands }) => bands.map((b) => b.map((m) => m[measure])));
  const best = progress.best?.[measure];

  // The first epochs are far below the rest, and would squash the differences that matter.
  const values = bands.flat().flatMap((band) => band.slice(band.length > 6 ? 3 : 0));
  if (best !== undefined) values.push(best);
  if (!values.length) values.push(0, 1);
  const em = 0.9 * Number.parseFloat(getComputedStyle(canvas).fontSize);
  const marks = ticks(Math.min(...values), Math.max(...values), Math.max(3, height / (3 * em)));
  const [low, high, last] = [marks[0], marks.at(-1), run.epochs.at(-1)];
  const at = (epoch, value) => [
    2.9 * em + ((width - 4.4 * em) * epoch) / last,
    height - 1.5 * em - ((height - 2.2 * em) * (value - low)) / (high - low),
  ];
  const along = (series) => series.map((value, i) => at(run.epochs[i], value));

  Object.assign(context, {
    font: `${em}px system-ui, sans-serif`,
    fillStyle: ink,
    textAlign: "right",
  });
  for (const value of marks) {
    stroke(context, [at(0, value), at(last, value)], "#8883", 1);
    context.fillText(value, 2.5 * em, at(0, value)[1] + em / 3);
  }
  context.textAlign = "center";
  for (const epoch of [0, ...DROPS.map((share) => Math.ceil(share * last)), last]) {
    context.fillText(epoch || "epoch", at(epoch, low)[0], height - 3);
    if (epoch % last) stroke(context, [at(epoch, low), at(epoch, high)], "#8889", 1, [3, 3]);
  }
  const shown = run.epochs[view.index];
  stroke(context, [at(shown, low), at(shown, high)], "#888", 1);
  if (best !== undefined) stroke(context, [at(0, best), at(last, best)], ink, 1.2, [1, 2]);

  context.beginPath();
  context.rect(0, 4, width, height - 4 - 1.5 * em);
  context.clip();
  bands.forEach(([mean, least, most], method) => {
    const colour = view.readable(run.methods[method].colour);
    context.beginPath();
    for (const [x, y] of [...along(least), ...along(most).reverse()]) context.lineTo(x, y);
    Object.assign(context, { fillStyle: colour, globalAlpha: 0.2 });
    context.fill();
    context.globalAlpha = 1;
    stroke(context, along(mean), colour, 2, run.methods[method].dash);
  });
}
