// The paired tests of `hbench compare`, from jackknife deviations that hbench computed. A test holds the two equal.
"use strict";

// The two tails of Student's t beyond tan(angle) * sqrt(freedom) are proportional to this integral, by Simpson's rule.
function cosineArea(angle, freedom) {
  const [steps, width] = [1000, Math.PI / 2 - angle];
  let sum = 0;
  for (let step = 0; step <= steps; step++) {
    const weight = step % steps ? 2 + 2 * (step % 2) : 1;
    sum += weight * Math.cos(angle + (width * step) / steps) ** (freedom - 1);
  }
  return sum * width;
}

const tails = (t, freedom) => cosineArea(Math.atan(t / Math.sqrt(freedom)), freedom) / cosineArea(0, freedom);

function criticalT(p, freedom) {
  const area = p * cosineArea(0, freedom);
  let [low, high] = [0, Math.PI / 2];
  while (high - low > 1e-8) {
    const middle = (low + high) / 2;
    if (cosineArea(middle, freedom) > area) low = middle;
    else high = middle;
  }
  return Math.tan(low) * Math.sqrt(freedom);
}

// The degrees of freedom and the standard error of a difference, at each level of clustering.
const spreadsOf = (one, other) =>
  one.levels.map((level, depth) => {
    const squares = level.reduce((sum, value, unit) => sum + (value - other.levels[depth][unit]) ** 2, 0);
    return [level.length - 1, Math.sqrt(squares + one.unseen + other.unseen)];
  });

function pValue(one, other) {
  const gap = Math.abs(one.value - other.value);
  const size = gap > ROUNDING ? gap : 0;
  return Math.max(1e-300, ...spreadsOf(one, other).map(([freedom, error]) => tails(size / Math.max(error, ROUNDING), freedom)));
}

// The p-value of `one` against `other`, after Holm's step-down over all the comparisons of `one`.
function steppedDown(one, other, family) {
  const own = pValue(one, other);
  const rising = family.filter((score) => score !== one).map((score) => pValue(one, score)).sort((a, b) => a - b);
  return Math.max(...rising.map((p, place) => (p <= own ? p * (rising.length - place) : 0)));
}

// `family` holds every score that the two models have on the track. Null with too few units.
function pairedTest(one, other, family, span) {
  if (!one.levels.length) return null;
  const p = Math.max(steppedDown(one, other, family), steppedDown(other, one, family));
  const level = (ALPHA * pValue(one, other)) / p;
  const half = Math.max(...spreadsOf(one, other).map(([freedom, error]) => error * criticalT(level, freedom)));
  const gap = one.value - other.value;
  return { low: Math.max(-span, gap - half), high: Math.min(span, gap + half), p: Math.min(1, p) };
}
