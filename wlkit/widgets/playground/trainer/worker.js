// One method's run, in a worker, so that the page never waits for it.

import { Divergence, train } from "./loop.js";
import { endStep } from "./matrices.js";
import { LEARNERS } from "./methods.js";
import { Random } from "./random.js";
import { borderLength, decide, GRID, RULES, shareRight } from "./regions.js";
import { Tensor } from "./tensor.js";

const SLICE_MS = 10; // it then looks for a message, such as a newer job
const CHUNK_ROWS = 256;

/** The steps of a job. Some of them are reports for the page. */
export function* perform({ method, settings, labels, train: points, test, seen, kind, mapped }) {
  const rows = [...seen.keys()].filter((row) => kind === "clean" || seen[row]);
  const asBits = (row) => Array.from({ length: labels }, (_, j) => (seen[row] >> j) & 1);
  const known = new Tensor(Float64Array.from(rows.flatMap(asBits)), labels);
  const model = new LEARNERS[method](settings, known, new Random(settings.seed, "model"));
  const x = new Tensor(points.x, 2).take(rows);

  for (const epoch of train(model, x, new Random(settings.seed, "order"))) {
    if (!mapped.includes(epoch)) {
      yield epoch && { epoch };
      continue;
    }
    const grid = yield* logitsOf(model, GRID);
    const [onTrain, onTest] = [yield* logitsOf(model, points.x), yield* logitsOf(model, test.x)];
    const marks = {}; // under every rule, so that changing the rule needs no training
    for (const [name, rule] of Object.entries(RULES)) {
      const accuracy = shareRight(decide(onTest, labels, rule), test.sets);
      marks[name] = [accuracy, borderLength(decide(grid, labels, rule))];
    }
    const promoted = model.pseudoLabels ? new Uint32Array(seen.length) : null;
    model.pseudoLabels?.values.forEach((value, i) => {
      if (value > known.values[i]) promoted[rows[Math.floor(i / labels)]] |= 1 << (i % labels);
    });
    const isWrong = (value, i) =>
      value !== ((points.sets[rows[Math.floor(i / labels)]] >> (i % labels)) & 1);
    const wrong = model.pseudoLabels?.values.filter(isWrong);
    const wrongPseudoLabels = wrong && wrong.length / known.values.length;
    yield { epoch, frame: { grid, onTrain, marks, promoted, wrongPseudoLabels } };
  }
}

function* logitsOf(model, places) {
  const logits = new Float32Array((places.length / 2) * model.labels);
  for (let row = 0; 2 * row < places.length; row += CHUNK_ROWS) {
    const x = new Tensor(places.subarray(2 * row, 2 * (row + CHUNK_ROWS)), 2);
    logits.set(model.logits(x).values, row * model.labels);
    endStep();
    yield null;
  }
  if (!logits.every(Number.isFinite)) throw new Divergence();
  return logits;
}

/** A message has the `id` of the job that is wanted, that `job` if it is new, and `isPaused`. */
export function serve(scope) {
  const alarm = new MessageChannel(); // a timer would add 4 ms to every slice
  let [id, steps, isPaused, isAwake] = [null, null, false, false];

  function wake() {
    if (!isAwake) alarm.port2.postMessage(null);
    isAwake = true;
  }

  scope.onmessage = ({ data }) => {
    if (data.id !== id) steps = data.job ? perform(data.job) : null;
    ({ id, isPaused } = data);
    wake();
  };

  alarm.port1.onmessage = () => {
    isAwake = false;
    const deadline = performance.now() + SLICE_MS;
    let report = null;
    try {
      while (steps && !isPaused && !report?.frame && performance.now() < deadline) {
        const { value, done } = steps.next();
        report = done ? { isFinished: true } : (value ?? report);
        if (done) steps = null;
      }
    } catch (error) {
      report = { isFinished: true, error: error instanceof Divergence ? "diverged" : `${error}` };
      steps = null;
    }
    if (report) scope.postMessage({ id, ...report });
    if (steps && !isPaused) wake();
  };
}
