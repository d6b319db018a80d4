// The losses. Each is the twin of the function of the same name in Python.

/** Binary cross-entropy of each logit with its target. */
export function crossEntropy(logits, targets) {
  return logits.softplus().minus(logits.times(targets));
}

/** Treat every label that is not known to be absent as present (Gao et al. 2025, Eq. 2). */
export function gdf(logits, absent) {
  return crossEntropy(logits, absent.oneMinus()).sumOfRows().mean();
}

/** The squared loss, corrected for absent labels that were left among the candidates. */
export function ccmn(logits, absent, flipRate) {
  const [asPresent, asAbsent] = [logits.oneMinus().squared(), logits.plus(1).squared()];
  const corrected = asAbsent.minus(asPresent.times(flipRate)).times(1 / (1 - flipRate));
  return asPresent.times(absent.oneMinus()).plus(corrected.times(absent)).sumOfRows().mean();
}

/** The squared gap between the prediction on a mixed point and its target (Eq. 5). */
export function consistency(logits, target) {
  return logits.sigmoid().minus(target).squared().sumOfRows().mean();
}

/** Treat every label that is not known to be present as absent (Cole et al. 2021). */
export function assumeNegative(logits, present) {
  return crossEntropy(logits, present).mean();
}

/** The KL divergence of each Gaussian code from the standard one. */
export function gaussianKl(mean, std) {
  return mean.squared().plus(std.squared()).minus(1).times(0.5).minus(std.log());
}

/** Blend each row with its partner (Eq. 3). */
export function mix(rows, weight, partner) {
  return rows.times(weight).plus(rows.take(partner).times(1 - weight));
}

/** The weight of the consistency term, which rises to beta over `length` epochs (Eq. 8). */
export function ramp(epoch, length, beta) {
  return epoch >= length ? beta : (beta * epoch) / length;
}
