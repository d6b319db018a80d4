// Seeded random numbers. They differ from NumPy's and PyTorch's for the same seed.

export class Random {
  /** Each `purpose` gets numbers of its own, so that one draw more changes no other's. */
  constructor(seed, purpose) {
    this.state = seed;
    for (const letter of purpose) this.state = 2 ** 32 * this.next() + letter.charCodeAt(0);
  }

  /** Uniform in [0, 1): a counter, scrambled by multiplying and shifting. */
  next() {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }

  uniform(count, bound) {
    return Float64Array.from({ length: count }, () => bound * (2 * this.next() - 1));
  }

  /** By the Box-Muller transform. */
  normal(count) {
    const values = new Float64Array(count);
    for (let i = 0; i < count; i++) {
      const radius = Math.sqrt(-2 * Math.log(1 - this.next()));
      values[i] = radius * Math.cos(2 * Math.PI * this.next());
    }
    return values;
  }

  permutation(count) {
    const order = Array.from({ length: count }, (_, i) => i);
    for (let i = count - 1; i > 0; i--) {
      const j = Math.floor(this.next() * (i + 1));
      [order[i], order[j]] = [order[j], order[i]];
    }
    return order;
  }

  /** From Beta(alpha, alpha). */
  beta(alpha) {
    const [a, b] = [this.gamma(alpha), this.gamma(alpha)];
    return a + b > 0 ? a / (a + b) : 0;
  }

  /** By Marsaglia and Tsang's method. */
  gamma(shape) {
    if (shape < 1) return this.gamma(shape + 1) * this.next() ** (1 / shape);
    const d = shape - 1 / 3;
    while (true) {
      const [z] = this.normal(1);
      const v = (1 + z / Math.sqrt(9 * d)) ** 3;
      if (v > 0 && Math.log(this.next()) < z ** 2 / 2 + d - d * v + d * Math.log(v)) return d * v;
    }
  }
}
