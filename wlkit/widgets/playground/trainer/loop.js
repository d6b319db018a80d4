// The training loop and the optimisers, as in wlkit/training/loop.py and in PyTorch.

import { endStep } from "./matrices.js";

const BATCH_SIZE = 256;
export const DROPS = [0.5, 0.75]; // after these shares of the epochs, the learning rate falls tenfold
const GROWTH_LIMIT = 1e6;

/** Each moves one parameter's values. `m` and `v` are its running means, and `t` counts steps. */
const OPTIMIZERS = {
  sgd({ values, grad }, { m }, lr, decay) {
    for (let i = 0; i < values.length; i++) {
      m[i] = 0.9 * m[i] + grad[i] + decay * values[i];
      values[i] -= lr * m[i];
    }
  },
  adam({ values, grad }, { m, v }, lr, decay, t) {
    const [firstBias, secondBias] = [1 - 0.9 ** t, 1 - 0.999 ** t];
    for (let i = 0; i < values.length; i++) {
      const g = grad[i] + decay * values[i];
      m[i] = 0.9 * m[i] + 0.1 * g;
      v[i] = 0.999 * v[i] + 0.001 * g * g;
      values[i] -= (lr * m[i]) / firstBias / (Math.sqrt(v[i] / secondBias) + 1e-8);
    }
  },
  adamw(parameter, means, lr, decay, t) {
    for (let i = 0; i < parameter.values.length; i++) parameter.values[i] *= 1 - lr * decay;
    OPTIMIZERS.adam(parameter, means, lr, 0, t);
  },
  adamax({ values, grad }, { m, v }, lr, decay, t) {
    const firstBias = 1 - 0.9 ** t;
    for (let i = 0; i < values.length; i++) {
      const g = grad[i] + decay * values[i];
      m[i] = 0.9 * m[i] + 0.1 * g;
      v[i] = Math.max(0.999 * v[i], Math.abs(g) + 1e-8);
      values[i] -= (lr * m[i]) / firstBias / v[i];
    }
  },
};

export class Divergence extends Error {}

/** It yields null after each batch, and its number after each epoch, so that it can be paused. */
export function* train(model, x, shuffler) {
  const { optimizer, epochs, weight_decay: decay } = model.settings;
  const zeros = ({ values }) => new Float64Array(values.length);
  const means = model.parameters.map((each) => ({ m: zeros(each), v: zeros(each) }));
  let [steps, firstLoss] = [0, null];
  for (let epoch = 1; epoch <= epochs; epoch++) {
    const drops = DROPS.filter((share) => epoch > Math.ceil(share * epochs)).length;
    const lr = model.settings.lr / 10 ** drops;
    for (const rows of batchesOf(shuffler.permutation(x.rows))) {
      const loss = model.loss({ x: x.take(rows), known: model.known.take(rows), rows, epoch });
      firstLoss ??= Math.max(1, Math.abs(loss.values[0]));
      if (!(Math.abs(loss.values[0]) <= GROWTH_LIMIT * firstLoss)) throw new Divergence();
      loss.backward();
      steps++;
      model.parameters.forEach((parameter, i) => {
        OPTIMIZERS[optimizer](parameter, means[i], lr, decay, steps);
        parameter.grad.fill(0);
      });
      endStep();
      yield null;
    }
    model.endEpoch(epoch, x);
    yield epoch;
  }
}

/** A last row alone cannot be mixed, so it joins the batch before it. */
function* batchesOf(order) {
  for (let start = 0; start < order.length; start += BATCH_SIZE) {
    if (order.length - start <= BATCH_SIZE + 1) return yield order.slice(start);
    yield order.slice(start, start + BATCH_SIZE);
  }
}
