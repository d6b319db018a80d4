// The annotator, as in problem.py. A set of labels is one number, in which label j counts 2 ** j.

import { Random } from "./random.js";

const sumOf = (values) => values.reduce((a, b) => a + b, 0);

/** One label of the set, in proportion to the weights, or none if they are all 0. */
function oneLabel(set, weights, random) {
  const pulls = weights.map((weight, j) => weight * ((set >> j) & 1));
  let rest = random.next() * sumOf(pulls);
  for (const [j, pull] of pulls.entries()) {
    if (rest < pull) return 1 << j;
    rest -= pull;
  }
  return 0;
}

export class Annotator {
  constructor({ bias, mistakes }, labels) {
    this.uniform = Array(labels).fill(1);
    this.weights = [1 - bias, ...this.uniform.slice(1)];
    this.mistakes = mistakes;
  }

  tags(truth, kind, seed) {
    const right = kind === "present" ? truth : truth.map((set) => ~set);
    const [random, slips] = [new Random(seed, kind), new Random(seed, `wrong ${kind}`)];
    const tags = right.map((set) => oneLabel(set, this.weights, random));
    const wrongTags = right.map((set) => oneLabel(~set, this.uniform, slips));
    const rows = slips.permutation(tags.length).filter((row) => tags[row] && wrongTags[row]);
    const count = Math.round(this.mistakes * tags.filter(Boolean).length);
    for (const row of rows.slice(0, count)) tags[row] = wrongTags[row];
    return tags;
  }

  /** The least probability that a present label of one of these points is its tag. */
  tau(truth) {
    const present = Array.from(truth, (set) => this.weights.filter((_, j) => (set >> j) & 1));
    const tagged = present.filter(sumOf);
    const canBeWrong = (pulls) => pulls.length < this.weights.length;
    const swapped = Math.min(1, (this.mistakes * tagged.length) / tagged.filter(canBeWrong).length);
    const least = (pulls) => {
      if (!sumOf(pulls)) return 0;
      return (Math.min(...pulls) / sumOf(pulls)) * (canBeWrong(pulls) ? 1 - swapped : 1);
    };
    return Math.min(...present.filter((pulls) => pulls.length).map(least));
  }

  describeTags(truth, kind, tags) {
    const wrong = tags.filter((tag, i) => tag & (kind === "absent" ? truth[i] : ~truth[i])).length;
    const silent = tags.filter((tag) => !tag).length;
    const parts = [
      kind === "present" && truth.some(Boolean) && `τ = ${this.tau(truth).toFixed(3)}`,
      wrong && `${wrong} wrong`,
      silent && `${silent} with no tag`,
    ];
    return parts.filter(Boolean).join(", ");
  }
}
