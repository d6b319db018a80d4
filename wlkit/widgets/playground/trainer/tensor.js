// A matrix that remembers how it was computed, so that `backward` finds its gradients, as in PyTorch.

import { addGradients, addProduct, scratch, sparse } from "./matrices.js";

export const sigmoid = (x) => 1 / (1 + Math.exp(-x));

export class Tensor {
  /** `passBack` adds this tensor's gradient to those of its `inputs`, by the chain rule. */
  constructor(values, columns, inputs = [], passBack = null) {
    Object.assign(this, { values, columns, inputs, passBack, gradient: null });
    this.rows = values.length / columns;
    this.isLearned = inputs.some((input) => input.isLearned);
  }

  static parameter(values, columns) {
    const gradient = new Float64Array(values.length);
    return Object.assign(new Tensor(values, columns), { gradient, isLearned: true });
  }

  static of(value) {
    return value instanceof Tensor ? value : new Tensor(Float64Array.of(value), 1);
  }

  get grad() {
    this.gradient ??= scratch(this.values.length);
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
    const [x, results] = [this.values, scratch(this.values.length)];
    for (let i = 0; i < x.length; i++) results[i] = f(x[i]);
    return new Tensor(results, this.columns, [this], (above) => {
      const { grad } = this;
      for (let i = 0; i < x.length; i++) grad[i] += above[i] * slope(x[i], results[i]);
    });
  }

  /** The other term is a number, one row for all rows, or a tensor of this shape. */
  plus(term) {
    const other = Tensor.of(term);
    const [x, y, sums] = [this.values, other.values, scratch(this.values.length)];
    for (let i = 0; i < x.length; i++) sums[i] = x[i] + y[i % y.length];
    return new Tensor(sums, this.columns, [this, other], (above) => {
      const [ofX, ofY] = [this.grad, other.grad];
      for (let i = 0; i < x.length; i++) {
        ofX[i] += above[i];
        ofY[i % y.length] += above[i];
      }
    });
  }

  /** And so is the other factor. */
  times(factor) {
    const other = Tensor.of(factor);
    const [x, y, products] = [this.values, other.values, scratch(this.values.length)];
    for (let i = 0; i < x.length; i++) products[i] = x[i] * y[i % y.length];
    return new Tensor(products, this.columns, [this, other], (above) => {
      const [ofX, ofY] = [this.grad, other.grad];
      for (let i = 0; i < x.length; i++) {
        ofX[i] += above[i] * y[i % y.length];
        ofY[i % y.length] += above[i] * x[i];
      }
    });
  }

  minus(term) {
    return this.plus(Tensor.of(term).times(-1));
  }

  oneMinus() {
    return this.times(-1).plus(1);
  }

  squared() {
    return this.times(this);
  }

  exp() {
    return this.map(Math.exp, (_, y) => y);
  }

  log() {
    return this.map(Math.log, (x) => 1 / x);
  }

  /** log(1 + eˣ), in a form that never overflows. */
  softplus() {
    return this.map((x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))), sigmoid);
  }

  sigmoid() {
    return this.map(sigmoid, (_, p) => p * (1 - p));
  }

  clamp(low, high) {
    const clamped = (x) => Math.min(high, Math.max(low, x));
    return this.map(clamped, (x, y) => +(x === y));
  }

  /** The sum of each row, or of each of its `groups` equal parts. */
  sumOfRows(groups = 1) {
    const size = this.columns / groups;
    const sums = scratch(this.rows * groups);
    for (let i = 0; i < sums.length; i++) {
      for (let k = i * size; k < (i + 1) * size; k++) sums[i] += this.values[k];
    }
    return new Tensor(sums, groups, [this], (above) => {
      const { grad } = this;
      for (let i = 0; i < sums.length; i++) {
        for (let k = i * size; k < (i + 1) * size; k++) grad[k] += above[i];
      }
    });
  }

  mean() {
    const count = this.values.length;
    const mean = scratch(1);
    for (let i = 0; i < count; i++) mean[0] += this.values[i] / count;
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

  /** x·weightᵀ + bias, and then ReLU if it is wanted. x is data, or has come through a ReLU. */
  linear(weight, bias, hasRelu) {
    const [x, columns] = [sparse(this.values, this.columns), weight.rows];
    const out = scratch(x.rows * columns);
    for (let row = 0; row < x.rows; row++) out.set(bias.values, row * columns);
    addProduct(out, x, weight.values);
    if (hasRelu) for (let i = 0; i < out.length; i++) out[i] = (out[i] + Math.abs(out[i])) / 2;

    return new Tensor(out, columns, [this, weight, bias], (gradient) => {
      // ReLU needs no work here: the next layer has given no gradient to an output of 0.
      const above = sparse(gradient, columns);
      for (let n = 0; n < above.starts[x.rows]; n++)
        bias.gradient[above.places[n]] += above.values[n];
      addGradients(this.grad, weight.grad, x, weight.values, above);
    });
  }
}
