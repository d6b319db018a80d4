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

export function transposed(values, rows, columns) {
  const result = scratch(values.length);
  for (let i = 0; i < rows; i++) {
    for (let j = 0; j < columns; j++) result[j * rows + i] = values[i * columns + j];
  }
  return result;
}

/** Add a·bᵀ to `out`, where a is rows × inner and b is columns × inner. */
export function addProduct(out, a, b, rows, columns, inner) {
  const [blockRows, blockColumns] = [rows - (rows % 4), columns - (columns % 2)];
  const active = new Int32Array(inner);
  for (let i = 0; i < blockRows; i += 4) {
    // After ReLU, many of a's columns are zero in all four rows. Those add nothing.
    let count = 0;
    for (let k = 0, p = i * inner; k < inner; k++, p++) {
      if (a[p] !== 0 || a[p + inner] !== 0 || a[p + 2 * inner] !== 0 || a[p + 3 * inner] !== 0) {
        active[count++] = k;
      }
    }
    for (let j = 0; j < blockColumns; j += 2) {
      addBlock(out, a, b, i, j, columns, inner, active, count);
    }
  }
  for (let i = 0; i < rows; i++) {
    for (let j = i < blockRows ? blockColumns : 0; j < columns; j++) {
      let total = 0;
      for (let k = 0; k < inner; k++) total += a[i * inner + k] * b[j * inner + k];
      out[i * columns + j] += total;
    }
  }
}

/** Four rows by two columns at once, so that each number that is fetched is used several times. */
function addBlock(out, a, b, i, j, columns, inner, active, count) {
  // biome-ignore format: the eight sums are laid out as their block
  let s00 = 0, s01 = 0,
      s10 = 0, s11 = 0,
      s20 = 0, s21 = 0,
      s30 = 0, s31 = 0;
  for (let n = 0; n < count; n++) {
    const p = i * inner + active[n];
    const q = j * inner + active[n];
    const b0 = b[q];
    const b1 = b[q + inner];
    const a0 = a[p];
    const a1 = a[p + inner];
    const a2 = a[p + 2 * inner];
    const a3 = a[p + 3 * inner];
    s00 += a0 * b0;
    s01 += a0 * b1;
    s10 += a1 * b0;
    s11 += a1 * b1;
    s20 += a2 * b0;
    s21 += a2 * b1;
    s30 += a3 * b0;
    s31 += a3 * b1;
  }
  const at = i * columns + j;
  out[at] += s00;
  out[at + 1] += s01;
  out[at + columns] += s10;
  out[at + columns + 1] += s11;
  out[at + 2 * columns] += s20;
  out[at + 2 * columns + 1] += s21;
  out[at + 3 * columns] += s30;
  out[at + 3 * columns + 1] += s31;
}
