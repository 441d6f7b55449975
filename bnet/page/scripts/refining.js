// Tables see only the interval of a typed number. A fitted network may also keep a regression for
// a measurement, whose prediction is a noisy reading of it. This follows `bnet.inference.refining`.
// The variable comes after its terms in each array, and numbers are in sds from their means.

const { thresholds: THRESHOLDS, refiners: REFINERS } = DATA.refining;

/**
 * By node, the `weights` and `components` of its belief, given its own reading alone. A regression
 * describes rows that were only observed, so it has no say after an intervention.
 */
function refinedNodes(findings, posterior) {
  const refined = new Map();
  if ([...findings.keys()].some((node) => isSet(findings, node))) return refined;
  for (const refiner of REFINERS) {
    const node = NODE_BY_VARIABLE.get(refiner.variable);
    const isGaussian = node.kind === "gaussian";
    const isKnown = isGaussian ? findings.has(node) : findings.get(node)?.states.length === 1;
    const reading = !isKnown && readingOf(refiner, findings);
    if (!reading) continue;
    const chances = isGaussian ? parentsBelief(posterior, node) : beliefOf(posterior, node);
    const parts = isGaussian
      ? posterior.components.get(node).map((part, i) => {
          const weighed = weighBellCurve(part, refiner, reading);
          return chances[i] ? weighed : { component: part, logLikelihood: -Infinity };
        })
      : weighIntervals(refiner, reading);
    const best = largest(parts.map(({ logLikelihood }) => logLikelihood));
    const joint = chances.map((chance, i) => chance * Math.exp(parts[i].logLikelihood - best));
    const total = sum(joint);
    if (total === 0) continue; // the findings rule the reading out
    const weights = joint.map((chance) => chance / total);
    refined.set(node, { weights, components: parts.map(({ component }) => component) });
  }
  return refined;
}

/** How well one of a Gaussian's bell curves explains the reading, and what it then becomes. */
function weighBellCurve({ node, score }, { centres, sds }, { prediction, noise }) {
  const number = centres.at(-1) + sds.at(-1) * prediction;
  const noiseSd = sds.at(-1) * Math.sqrt(noise) * slopeOf(node, number);
  const gap = scoreOf(node, number) - score.mean;
  const spread = Math.hypot(score.sd, noiseSd);
  const gain = (score.sd / spread) ** 2;
  const after = { mean: score.mean + gain * gap, loadings: [noiseSd * Math.sqrt(gain)] };
  const logLikelihood = -Math.log(spread) - (gap / spread) ** 2 / 2;
  return { logLikelihood, component: new Component(node, after) };
}

function weighIntervals({ shapes, ends, centres, sds }, reading) {
  const [centre, sd] = [centres.at(-1), sds.at(-1)];
  return shapes.map((shape, state) => {
    const { logLikelihood, mean, variance } = weighInterval(shape, reading);
    const within = clamp(centre + sd * mean, ...ends[state]);
    return { logLikelihood, component: { mean: within, sd: sd * Math.sqrt(variance) } };
  });
}

// The regression

/** The prediction and its variance, or null if the intervals already say about as much. */
function readingOf(refiner, findings) {
  const { correlations, blurs, cases } = refiner;
  const scores = termScores(refiner, findings);
  const { matrix, terms } = regress(correlations, scores, cases);
  const slopes = matrix.at(-1);
  const overTerms = (value) => sum(terms.map(value));
  const prediction = overTerms((term) => slopes[term] * scores[term]);
  const usualError = (varianceLeft(matrix) * cases) / Math.max(cases - terms.length - 1, 1);
  const error = usualError * errorFactor(refiner, findings, prediction);
  const blurOfTerms = overTerms((term) => slopes[term] ** 2 * blurs[term]);
  const blur = blurOfTerms + blurs.at(-1);
  if (blurOfTerms === 0 || blur < THRESHOLDS.noticeableBlur * error) return null;
  const leverage = -overTerms((a) => overTerms((b) => scores[a] * matrix[a][b] * scores[b]));
  const noise = error * (1 + error / blur) * (1 + (1 + Math.max(leverage, 0)) / cases);
  return { prediction, noise };
}

/** Null if the findings leave it open. */
function termValue({ variable, byState }, findings) {
  const finding = findings.get(NODE_BY_VARIABLE.get(variable));
  if (!byState) return finding?.number ?? null;
  const possible = finding?.states.map((state) => byState[state]) ?? byState;
  return possible.length === 1 ? possible[0] : null;
}

function termScores({ terms, centres, sds }, findings) {
  const { furthest } = THRESHOLDS;
  return terms.map((term, i) => {
    const value = termValue(term, findings);
    return value === null ? null : clamp((value - centres[i]) / sds[i], -furthest, furthest);
  });
}

/** How many times the usual the squared error is, in the predicted interval or the given states. */
function errorFactor({ cuts, intervalFactors, stateFactors }, findings, score) {
  const interval = cuts.filter((cut) => cut <= score).length;
  const given = stateFactors.filter((term) => termValue(term, findings) === 1);
  return largest([intervalFactors[interval], ...given.map(({ factor }) => factor)]);
}

/** Add every term that has a score, and take out the weakest until all pay BIC's price. */
function regress(correlations, scores, cases) {
  let matrix = correlations;
  const terms = [];
  for (const [term, score] of scores.entries()) {
    if (score === null || matrix[term][term] <= THRESHOLDS.collinear) continue;
    matrix = swept(matrix, term);
    terms.push(term);
  }
  while (terms.length) {
    const explained = terms.map((term) => matrix[term].at(-1) ** 2 / -matrix[term][term]);
    const least = Math.min(...explained);
    if (cases * Math.log(1 + least / varianceLeft(matrix)) > Math.log(cases)) break;
    const [weakest] = terms.splice(explained.indexOf(least), 1);
    matrix = swept(matrix, weakest);
  }
  return { matrix, terms };
}

/** The sweep operator, which adds a term to the regression or takes it out again. */
function swept(matrix, term) {
  const line = matrix[term];
  const pivot = line[term];
  const newLine = line.map((value) => value / Math.abs(pivot)).with(term, -1 / pivot);
  return matrix.map((values, row) => {
    if (row === term) return newLine;
    const share = line[row] / pivot;
    return values.map((value, column) => value - share * line[column]).with(term, newLine[row]);
  });
}

function varianceLeft(matrix) {
  return Math.max(matrix.at(-1).at(-1), THRESHOLDS.leastVariance);
}

// The intervals. The numbers in each are a bell curve, of which only the part within it counts.

/** How well an interval explains the reading, and the mean and variance that it then holds. */
function weighInterval([mean, usual, low, high], { prediction, noise }) {
  const gap = prediction - mean;
  // Towards an open end, the curve widens to reach a reading that noise cannot explain.
  const isOpen = (gap > 0 ? high : -low) === Number.MAX_VALUE;
  const variance = isOpen ? Math.max(usual, gap ** 2 - noise) : usual;
  const logLikelihood = -(Math.log(variance + noise) + gap ** 2 / (variance + noise)) / 2;
  if (usual === 0) return { logLikelihood, mean, variance: 0 };
  const gain = variance / (variance + noise);
  const before = truncated(mean, usual, low, high);
  const after = truncated(mean + gain * gap, gain * noise, low, high);
  return {
    logLikelihood: logLikelihood + (after.logMass - before.logMass),
    mean: after.mean + (1 - gain) * (mean - before.mean),
    variance: after.variance * (gain + ((1 - gain) * usual) / before.variance),
  };
}

/** The log mass, mean and variance of the part of a bell curve that lies between the bounds. */
function truncated(mean, variance, low, high) {
  const { far } = THRESHOLDS;
  const sd = Math.sqrt(variance);
  const below = Math.max((low - mean) / sd, -2 * far);
  const above = Math.min((high - mean) / sd, 2 * far);
  const distance = Math.max(below, -above);
  if (distance > far) {
    const logMass = -(distance ** 2) / 2 - Math.log(distance * ROOT_TWO_PI);
    return { logMass, mean: clamp(mean, low, high), variance: 0 };
  }
  const side = below + above > 0 ? 1 : -1; // subtract the small tails, which keep their digits
  const mass = side * (upperTail(side * below) - upperTail(side * above));
  const [atLow, atHigh] = [below, above].map((z) => normalDensity(z) / mass);
  const shift = atLow - atHigh;
  const share = Math.max(1 + below * atLow - above * atHigh - shift ** 2, 0);
  return { logMass: Math.log(mass), mean: mean + shift * sd, variance: variance * share };
}

/** Slower than `normalCdf`, but right to 12 digits: a series or, far out, a continued fraction. */
function upperTail(z) {
  if (z < 0) return 1 - upperTail(-z);
  const isNear = z < 2.5;
  let nested = 1;
  for (let n = 60; n > 0; n--) {
    nested = isNear ? 1 + (nested * z * z) / (2 * n + 1) : z + n / nested;
  }
  return isNear ? 0.5 - normalDensity(z) * z * nested : normalDensity(z) / nested;
}
