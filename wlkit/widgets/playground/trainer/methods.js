// The papers' methods. Each is the twin of the class of the same name in wlkit/methods.

import { assumeNegative, ccmn, consistency, gaussianKl, gdf, mix, ramp } from "./losses.js";
import { Tensor } from "./tensor.js";

/** Three hidden layers with ReLU, and then a logit for each label. */
class Learner {
  /** `known` has a 1 for each label that the method is told of, in each training row. */
  constructor(settings, known, random) {
    Object.assign(this, { settings, known, random, labels: known.columns, parameters: [] });
    const { width } = settings;
    this.hidden = [2, width, width].map((inputs) => this.layer(inputs, width, true));
    this.setup();
  }

  setup() {
    this.head = this.layer(this.settings.width, this.labels);
  }

  /** New weights, drawn as PyTorch draws them. */
  parameter(count, columns, inputs) {
    const values = this.random.uniform(count, 1 / Math.sqrt(inputs));
    this.parameters.push(Tensor.parameter(values, columns));
    return this.parameters.at(-1);
  }

  layer(inputs, outputs, hasRelu = false) {
    const weight = this.parameter(outputs * inputs, inputs, inputs);
    const bias = this.parameter(outputs, outputs, inputs);
    return (x) => x.linear(weight, bias, hasRelu);
  }

  features(x) {
    return this.hidden.reduce((rows, layer) => layer(rows), x);
  }

  logits(x) {
    return this.head(this.features(x));
  }

  endEpoch() {}
}

class GDF extends Learner {
  loss({ x, known: absent }) {
    return gdf(this.logits(x), absent);
  }
}

class CCMN extends Learner {
  loss({ x, known: absent }) {
    const trulyAbsent = Math.max(this.labels - 1, 1); // of which one is revealed
    return ccmn(this.logits(x), absent, 1 - 1 / trulyAbsent).times(1 / this.labels);
  }
}

class NMCB extends Learner {
  setup() {
    super.setup();
    const layer = this.settings.correlation && this.layer(this.labels, this.labels);
    this.correlation = (candidates) => (layer ? layer(candidates).sigmoid() : candidates);
  }

  loss({ x, known: absent, epoch }) {
    const { settings, random } = this;
    const base = gdf(this.logits(x), absent); // Eq. 2
    const [lambda, partner] = [random.beta(settings.alpha), random.permutation(x.rows)];
    const target = this.correlation(mix(absent.oneMinus(), lambda, partner)); // Eqs. 3 and 4
    const gap = consistency(this.logits(mix(x, lambda, partner)), target); // Eq. 5
    const psi = ramp(epoch, settings.ramp * settings.epochs, settings.beta); // Eq. 8
    return base.plus(gap.times(psi));
  }
}

/** Given every present label, this is also the supervised ceiling. */
class AN extends Learner {
  loss({ x, known: present }) {
    return assumeNegative(this.logits(x), present);
  }
}

class MIME extends Learner {
  setup() {
    const { width, code_size: size } = this.settings;
    this.mean = this.layer(width, this.labels * size);
    this.logVariance = this.layer(width, this.labels * size);
    this.weight = this.parameter(this.labels * size, this.labels * size, size);
    this.bias = this.parameter(this.labels, this.labels, size);
    this.pseudoLabels = new Tensor(this.known.values.slice(), this.labels);
  }

  /** Each label's logit is read from its own code. */
  decode(code) {
    return code.times(this.weight).sumOfRows(this.labels).plus(this.bias);
  }

  logits(x) {
    return this.decode(this.mean(this.features(x)));
  }

  loss({ x, rows }) {
    const features = this.features(x);
    const mean = this.mean(features);
    const std = this.logVariance(features).times(0.5).clamp(-6, 6).exp();
    const noise = new Tensor(this.random.normal(mean.values.length), mean.columns);
    const logits = this.decode(mean.plus(std.times(noise)));
    const prediction = assumeNegative(logits, this.pseudoLabels.take(rows));
    return prediction.plus(gaussianKl(mean, std).mean().times(this.settings.beta)); // Eq. 21
  }

  /** Promote each label whose probability is above the threshold, for good. */
  endEpoch(epoch, x) {
    const { promotion_threshold: threshold, warmup_epochs: warmup } = this.settings;
    if (threshold === null || epoch < warmup) return;
    const probabilities = this.logits(x).sigmoid().values;
    probabilities.forEach((p, i) => {
      if (p > threshold) this.pseudoLabels.values[i] = 1;
    });
  }
}

export const LEARNERS = { ccmn: CCMN, gdf: GDF, nmcb: NMCB, an: AN, mime: MIME, supervised: AN };
