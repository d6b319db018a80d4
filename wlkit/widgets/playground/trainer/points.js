// The points of a run, their weak labels and the Bayes rule, as in synthetic.py and problem.py.

import { Annotator } from "./annotator.js";
import { addProduct, endStep, sparse } from "./matrices.js";
import { Random } from "./random.js";
import { borderLength, COARSE, centreOf, GRID, interpolate, shareRight } from "./regions.js";

const RADII = [0.2, 0.65, 1];
const DISC_CENTRES = [90, 210, 330].map((degrees) => {
  return [Math.cos, Math.sin].map((wave) => 0.45 * wave((degrees * Math.PI) / 180));
});
const LATTICE = Array.from({ length: 131 }, (_, i) => -1.3 + 0.02 * i); // it covers both shapes

function discsAt(x, y) {
  let set = 0;
  DISC_CENTRES.forEach((centre, j) => {
    if ((x - centre[0]) ** 2 + (y - centre[1]) ** 2 < 0.8 ** 2) set |= 1 << j;
  });
  return set;
}

const onCircle = (j, turn) => [Math.cos, Math.sin].map((w) => RADII[j] * w(2 * Math.PI * turn));

/** `draw` gives point i as [x, y, set] before the noise. `spread` covers the shape evenly. */
const SHAPES = {
  circles: {
    draw: (i, random) => [...onCircle(i % 3, random.next()), 1 << (i % 3)],
    spread(add) {
      for (let i = 0; i < 3000; i++) add(...onCircle(i % 3, i / 3000), 1 << (i % 3));
    },
  },
  discs: {
    draw(_, random) {
      while (true) {
        const [x, y] = random.uniform(2, 1.3);
        if (discsAt(x, y)) return [x, y, discsAt(x, y)];
      }
    },
    spread(add) {
      for (const x of LATTICE) for (const y of LATTICE) if (discsAt(x, y)) add(x, y, discsAt(x, y));
    },
  },
};

function drawPoints(shape, count, noise, random) {
  return Array.from({ length: count }, (_, i) => {
    const [x, y, set] = SHAPES[shape].draw(i, random);
    const shake = random.normal(2);
    return [x + noise * shake[0], y + noise * shake[1], set];
  });
}

const asArrays = (points) => ({
  x: Float64Array.from(points.flatMap((point) => point.slice(0, 2))),
  sets: Uint32Array.from(points, (point) => point[2]),
});

/** `own` has the user's `train` and `test` points, if the shape is theirs. */
export function makeProblem(state, labels, own) {
  const { shape, points, test_points, noise, seed, painted } = state;
  const made = (count, purpose) => drawPoints(shape, count, noise, new Random(seed, purpose));
  const isMade = Object.hasOwn(SHAPES, shape);
  const train = asArrays([...(isMade ? made(points, "train") : (own?.train ?? [])), ...painted]);
  const test = isMade || own ? asArrays(isMade ? made(test_points, "test") : own.test) : train;
  const annotator = new Annotator(state, labels);
  const [seen, aboutTags] = [{ clean: train.sets }, {}];
  for (const kind of ["absent", "present"]) {
    seen[kind] = annotator.tags(train.sets, kind, seed);
    aboutTags[kind] = annotator.describeTags(train.sets, kind, seen[kind]);
  }
  const best = isMade && !painted.length ? bayes(shape, noise, test) : null;
  return { train, test, seen, aboutTags, bayes: best };
}

function bayes(shape, noise, test) {
  const { sets, grid, dots, length } = densitiesOf(shape, noise);
  const row = new Float64Array(sets.length);
  const answers = test.sets.map((_, i) => {
    interpolate(grid, test.x[2 * i], test.x[2 * i + 1], row);
    return sets[row.indexOf(Math.max(...row))];
  });
  return { dots, marks: [shareRight(answers, test.sets), length] };
}

const knownDensities = new Map();

/** Each set's log density on the coarse grid, and the borders between the likeliest sets. */
function densitiesOf(shape, noise) {
  const key = `${shape} ${noise}`;
  if (knownDensities.has(key)) return knownDensities.get(key);
  const [size, masses] = [LATTICE.length, new Map()];
  SHAPES[shape].spread((x, y, set) => {
    if (!masses.has(set)) masses.set(set, new Float64Array(size * size));
    masses.get(set)[Math.round((x + 1.3) / 0.02) * size + Math.round((y + 1.3) / 0.02)] += 1;
  });
  // Blur each set's mass with the noise. The Gaussian factorises, so that is two products.
  const blur = Float64Array.from({ length: COARSE * size }, (_, i) => {
    const distance = centreOf(Math.floor(i / size), COARSE) - LATTICE[i % size];
    return Math.exp(-(distance ** 2) / (2 * Math.max(noise, 0.04) ** 2));
  });
  const [sets, cells] = [[...masses.keys()], COARSE ** 2];
  const grid = new Float64Array(cells * sets.length);
  sets.forEach((set, k) => {
    const [alongY, density] = [new Float64Array(COARSE * size), new Float64Array(cells)];
    addProduct(alongY, sparse(blur, size), masses.get(set));
    addProduct(density, sparse(alongY, size), blur);
    endStep();
    for (let i = 0; i < cells; i++) grid[i * sets.length + k] = Math.log(density[i] + 1e-300);
  });
  const rowAt = (cell) => grid.subarray(cell * sets.length, (cell + 1) * sets.length);
  const best = Uint32Array.from({ length: cells }, (_, i) =>
    rowAt(i).indexOf(Math.max(...rowAt(i))),
  );
  knownDensities.set(key, { sets, grid, dots: dotsOf(best, rowAt), length: borderLength(best) });
  return knownDensities.get(key);
}

/** A dot between neighbouring cells that differ, where their two densities are equal. */
function dotsOf(best, rowAt) {
  const dots = [];
  best.forEach((a, cell) => {
    for (const other of [cell % COARSE < COARSE - 1 ? cell + 1 : cell, cell + COARSE]) {
      const b = best[other] ?? a;
      if (a === b) continue;
      const [here, there] = [cell, other].map((each) => rowAt(each)[a] - rowAt(each)[b]);
      const share = here / (here - there);
      const [x, y] = [0, 1].map(
        (i) => GRID[2 * cell + i] * (1 - share) + GRID[2 * other + i] * share,
      );
      if (dots.every((dot) => Math.hypot(dot[0] - x, dot[1] - y) > 0.04)) dots.push([x, y]);
    }
  });
  return dots;
}
