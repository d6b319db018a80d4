// Matrix products, in which nearly all of the training time goes. A matrix is stored row by row.

// Getting new memory takes longer than the arithmetic, so every step works in the same block.
let [block, used] = [new Float64Array(0), 0];

/** Zeros, which are the caller's until `endStep`. */
export function scratch(count) {
  if (used + count > block.length) block = new Float64Array(2 * (used + count));
  used += count;
  return block.subarray(used - count, used).fill(0);
}

export function endStep() {
  used = 0;
}

/** A matrix's entries that are not zero. Those of row i are from starts[i] up to starts[i + 1].
 * After ReLU they are under half of all, and the products below skip the rest. */
export function sparse(matrix, columns) {
  const rows = matrix.length / columns;
  const values = scratch(matrix.length + 1);
  const places = asIntegers(scratch(Math.ceil(values.length / 2)));
  const [starts, bits] = [new Int32Array(rows + 1), asIntegers(matrix)];
  for (let i = 0, count = 0; i < rows; i++) {
    for (let k = 0, at = i * columns; k < columns; k++, at++) {
      values[count] = matrix[at];
      places[count] = k;
      // This adds 1 unless the entry is 0. With an `if`, the processor would guess wrongly too often.
      count += -(bits[2 * at + 1] & EXPONENT_BITS) >>> 31;
    }
    starts[i + 1] = count;
  }
  return { values, places, starts, rows, columns };
}

const EXPONENT_BITS = 0x7ff00000; // of a float's upper half
const asIntegers = ({ buffer, byteOffset, length }) =>
  new Int32Array(buffer, byteOffset, 2 * length);

const STRIP_ROWS = 10;
const strip = new Float64Array(STRIP_ROWS * 1024); // a layer has at most 1,024 inputs

/** Add a·bᵀ to `out`, where a is `sparse`. A few rows of b at a time are copied side by side. */
export function addProduct(out, a, b) {
  const [inner, columns] = [a.columns, b.length / a.columns];
  for (let first = 0; first < columns; first += STRIP_ROWS) {
    const width = Math.min(STRIP_ROWS, columns - first);
    for (let j = 0; j < width; j++) {
      for (let k = 0; k < inner; k++) strip[k * STRIP_ROWS + j] = b[(first + j) * inner + k];
    }
    addStrip(out, a, first, width, columns);
  }
}

/** Ten sums at once, so that each entry of a is fetched once for all of them. */
function addStrip(out, { values, places, starts, rows }, first, width, columns) {
  for (let i = 0; i < rows; i++) {
    // biome-ignore format: the sums stay in the processor's registers, which an array would not
    let s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0, s8 = 0, s9 = 0;
    for (let n = starts[i], end = starts[i + 1]; n < end; n++) {
      const value = values[n];
      const k = places[n] * STRIP_ROWS;
      s0 += value * strip[k];
      s1 += value * strip[k + 1];
      s2 += value * strip[k + 2];
      s3 += value * strip[k + 3];
      s4 += value * strip[k + 4];
      s5 += value * strip[k + 5];
      s6 += value * strip[k + 6];
      s7 += value * strip[k + 7];
      s8 += value * strip[k + 8];
      s9 += value * strip[k + 9];
    }
    const sums = [s0, s1, s2, s3, s4, s5, s6, s7, s8, s9];
    for (let j = 0; j < width; j++) out[i * columns + first + j] += sums[j];
  }
}

/** The gradients of x·weightᵀ, given that of the result, `above`. Both it and x are `sparse`.
 * Where x is 0 its gradient is left out, since ReLU would not pass that on. */
export function addGradients(ofX, ofWeight, x, weight, above) {
  const { values, places, starts, columns: inner } = x;
  for (let i = 0; i < x.rows; i++) {
    const [start, end, last] = [starts[i], starts[i + 1], above.starts[i + 1] - 1];
    for (let n = above.starts[i]; n <= last; n += 4) {
      // Four of the row's outputs at once. Any beyond the last has the gradient 0.
      const g0 = above.values[n];
      const g1 = n + 1 <= last ? above.values[n + 1] : 0;
      const g2 = n + 2 <= last ? above.values[n + 2] : 0;
      const g3 = n + 3 <= last ? above.values[n + 3] : 0;
      const w0 = inner * above.places[n];
      const w1 = inner * above.places[Math.min(n + 1, last)];
      const w2 = inner * above.places[Math.min(n + 2, last)];
      const w3 = inner * above.places[Math.min(n + 3, last)];
      for (let m = start; m < end; m++) {
        const k = places[m];
        const value = values[m];
        ofWeight[w0 + k] += g0 * value;
        ofWeight[w1 + k] += g1 * value;
        ofWeight[w2 + k] += g2 * value;
        ofWeight[w3 + k] += g3 * value;
        ofX[i * inner + k] +=
          g0 * weight[w0 + k] + g1 * weight[w1 + k] + g2 * weight[w2 + k] + g3 * weight[w3 + k];
      }
    }
  }
}
