// A matrix that remembers how it was computed, so that `backward` finds its gradients, as in PyTorch.

import { addProduct, transposed } from "./matrices.js";

export const sigmoid = (x) => 1 / (1 + Math.exp(-x));

export class Tensor {
  /** `passBack` adds this tensor's gradient to those of its `inputs`, by the chain rule. */
  constructor(values, columns, inputs = [], passBack = null) {
    Object.assign(this, { values, columns, inputs, passBack, gradient: null });
    this.rows = values.length / columns;
    this.isLearned = inputs.some((input) => input.isLearned);
  }

  static parameter(values, columns) {
    return Object.assign(new Tensor(values, columns), { isLearned: true });
  }

  static of(value) {
    return value instanceof Tensor ? value : new Tensor(Float64Array.of(value), 1);
  }

  get grad() {
    this.gradient ??= new Float64Array(this.values.length);
    return this.gradient;
  }

  backward() {
    const order = new Set();
    const visit = (tensor) => {
      if (order.has(tensor) || !tensor.isLearned) return;
      tensor.inputs.forEach(visit);
      order.add(tensor);
    };
    visit(this);
    this.grad.fill(1);
    for (const tensor of [...order].reverse()) tensor.passBack?.(tensor.grad);
  }

  /** Apply f to each entry x. `slope` is its derivative, given x and f(x). */
  map(f, slope) {
    const results = new Float64Array(this.values.length);
    for (let i = 0; i < results.length; i++) results[i] = f(this.values[i]);
    return new Tensor(results, this.columns, [this], (above) => {
      const { grad, values } = this;
      for (let i = 0; i < grad.length; i++) grad[i] += above[i] * slope(values[i], results[i]);
    });
  }

  /** The same for f(x, y), where y is a number, one row for all rows, or a tensor of this shape. */
  combine(value, f, slopeOfX, slopeOfY) {
    const other = Tensor.of(value);
    const [x, y] = [this.values, other.values];
    const results = new Float64Array(x.length);
    for (let i = 0, j = 0; i < x.length; i++, j = j + 1 < y.length ? j + 1 : 0) {
      results[i] = f(x[i], y[j]);
    }
    return new Tensor(results, this.columns, [this, other], (above) => {
      for (const [input, slope] of [
        [this, slopeOfX],
        [other, slopeOfY],
      ]) {
        if (!input.isLearned) continue;
        const { grad } = input;
        for (let i = 0, j = 0; i < x.length; i++, j = j + 1 < y.length ? j + 1 : 0) {
          grad[input === this ? i : j] += above[i] * slope(x[i], y[j]);
        }
      }
    });
  }

  // biome-ignore-start format: one line for each function and its derivatives
  plus(y) {
    return this.combine(
      y,
      (a, b) => a + b,
      () => 1,
      () => 1,
    );
  }
  minus(y) {
    return this.combine(
      y,
      (a, b) => a - b,
      () => 1,
      () => -1,
    );
  }
  times(y) {
    return this.combine(
      y,
      (a, b) => a * b,
      (_, b) => b,
      (a) => a,
    );
  }
  oneMinus() {
    return this.map(
      (x) => 1 - x,
      () => -1,
    );
  }
  squared() {
    return this.map(
      (x) => x * x,
      (x) => 2 * x,
    );
  }
  exp() {
    return this.map(Math.exp, (_, y) => y);
  }
  log() {
    return this.map(Math.log, (x) => 1 / x);
  }
  sigmoid() {
    return this.map(sigmoid, (_, p) => p * (1 - p));
  }
  clamp(low, high) {
    return this.map(
      (x) => Math.min(high, Math.max(low, x)),
      (x, y) => +(x === y),
    );
  }
  // biome-ignore-end format: as above

  /** The sum of each row, or of each of its `groups` equal parts. */
  sumOfRows(groups = 1) {
    const size = this.columns / groups;
    const sums = new Float64Array(this.rows * groups);
    for (let i = 0; i < this.values.length; i++) sums[Math.floor(i / size)] += this.values[i];
    return new Tensor(sums, groups, [this], (above) => {
      const { grad } = this;
      for (let i = 0; i < grad.length; i++) grad[i] += above[Math.floor(i / size)];
    });
  }

  mean() {
    const count = this.values.length;
    const mean = Float64Array.of(this.values.reduce((a, b) => a + b) / count);
    return new Tensor(mean, 1, [this], ([above]) => {
      const { grad } = this;
      for (let i = 0; i < count; i++) grad[i] += above / count;
    });
  }

  /** These rows. No gradient passes, so it is for data. */
  take(rows) {
    const { columns } = this;
    const values = new Float64Array(rows.length * columns);
    for (let i = 0; i < values.length; i++) {
      values[i] = this.values[rows[Math.floor(i / columns)] * columns + (i % columns)];
    }
    return new Tensor(values, columns);
  }

  /** x·weightᵀ + bias, and then ReLU if it is wanted. */
  linear(weight, bias, hasRelu) {
    const [rows, inner, columns] = [this.rows, this.columns, weight.rows];
    const out = new Float64Array(rows * columns);
    for (let row = 0; row < rows; row++) out.set(bias.values, row * columns);
    addProduct(out, this.values, weight.values, rows, columns, inner);
    if (hasRelu) for (let i = 0; i < out.length; i++) out[i] = (out[i] + Math.abs(out[i])) / 2;

    return new Tensor(out, columns, [this, weight, bias], (above) => {
      if (hasRelu) for (let i = 0; i < out.length; i++) above[i] *= +(out[i] > 0);
      const byColumn = transposed(above, rows, columns);
      addProduct(weight.grad, byColumn, transposed(this.values, rows, inner), columns, inner, rows);
      addProduct(bias.grad, byColumn, new Float64Array(rows).fill(1), columns, 1, rows);
      if (!this.isLearned) return;
      addProduct(this.grad, above, transposed(weight.values, columns, inner), rows, inner, columns);
    });
  }
}
