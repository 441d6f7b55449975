// Gaussians. Those that edges link form a block. For each configuration of the block's discrete
// parents, its variables are jointly normal, so each of them is a mixture with a component for each.
// A variable with a transform is normal on another scale, where its values are called scores.

const COLUMNS = 46;
const AXIS_SDS = 2.9;
const ROOT_TWO_PI = Math.sqrt(2 * Math.PI);

class GaussianBlock {
  /** The nodes come parents first. */
  constructor(nodes) {
    this.nodes = nodes;
    const scope = nodes[0].factor.scope.slice(0, -1);
    this.parameters = nodes.map(({ regression }) =>
      regression.map((table) => EXECUTOR.contract(table, ONE, scope).values),
    );
    const { components } = this.given(new Map());
    for (const node of nodes) {
      node.priorComponents = components.get(node);
      node.bounds = columnBounds(node, node.priorComponents);
    }
  }

  /**
   * The `density` of the measurements in each configuration, against the best, and the `components`
   * of each node. The last answer is kept, since most runs differ only in discrete findings.
   */
  given(findings) {
    const known = this.nodes.map((node) => findings.get(node));
    if (this.known?.every((finding, i) => finding === known[i])) return this.answer;
    const rows = Array.from(this.parameters[0][0], (_, row) => this.#condition(row, known));
    const best = largest(rows.map(({ logDensity }) => logDensity));
    const logs = Float64Array.from(rows, ({ logDensity }) => logDensity - best);
    const density = { scope: this.nodes[0].factor.scope, values: logs.map(Math.exp), logs };
    const componentsOf = (node, i) => rows.map(({ scores }) => new Component(node, scores[i]));
    const components = new Map(this.nodes.map((node, i) => [node, componentsOf(node, i)]));
    this.known = known;
    this.answer = { density, components };
    return this.answer;
  }

  /**
   * Each score is a mean plus loadings on independent noises. A measurement fixes one direction
   * among the noises, which is then taken out of every score. Unlike a matrix of covariances, this
   * keeps the digits of a variable that is nearly a function of its parents.
   */
  #condition(row, known) {
    const scores = this.#priorScores(row, known);
    let logDensity = 0;
    for (const [i, finding] of known.entries()) {
      if (finding?.mode !== "given") continue;
      const sd = norm(scores[i].loadings);
      const direction = scores[i].loadings.map((loading) => loading / sd);
      const deviation = (scoreOf(this.nodes[i], finding.number) - scores[i].mean) / sd;
      logDensity -= deviation ** 2 / 2 + Math.log(sd);
      for (const score of scores) {
        const along = dot(score.loadings, direction);
        score.mean += along * deviation;
        addMultiple(score.loadings, -along, direction);
      }
    }
    return { scores, logDensity };
  }

  #priorScores(row, known) {
    const scores = new Map();
    for (const [i, node] of this.nodes.entries()) {
      const [intercept, sd, ...weights] = this.parameters[i].map((values) => values[row]);
      const score = { mean: intercept, loadings: new Float64Array(this.nodes.length) };
      scores.set(node.variable, score);
      if (known[i]?.mode === "do") {
        score.mean = scoreOf(node, known[i].number);
        continue;
      }
      score.loadings[i] = sd;
      for (const [place, parent] of node.continuousParents.entries()) {
        score.mean += weights[place] * scores.get(parent).mean;
        addMultiple(score.loadings, weights[place], scores.get(parent).loadings);
      }
    }
    return [...scores.values()];
  }
}

/** One bell curve of a node. Its `mean` and `sd` are in the node's own units. */
class Component {
  constructor(node, { mean, loadings }) {
    this.node = node;
    this.score = { mean, sd: norm(loadings) || Number.MIN_VALUE };
    Object.assign(this, node.transform ? this.#transformedMoments() : this.score);
  }

  /** The number that lies this many sds from the middle. */
  numberAt(sds) {
    return numberOf(this.node, this.score.mean + sds * this.score.sd);
  }

  #transformedMoments() {
    const { nodes, weights } = DATA.quadrature;
    const points = nodes.map((sds) => ({ mean: this.numberAt(sds), sd: 0 }));
    return meanAndSd(weights, points);
  }
}

/** The bounds of a histogram's columns, on an axis that holds all these components. */
function columnBounds(node, components) {
  const low = -largest(components.map((component) => -component.numberAt(-AXIS_SDS)));
  const high = largest(components.map((component) => component.numberAt(AXIS_SDS)));
  return Array.from({ length: COLUMNS + 1 }, (_, place) => low + ((high - low) * place) / COLUMNS);
}

/** The probability between each two bounds, with that of the tails before and after. */
function columnMasses(node, { weights, components }, bounds) {
  const scores = bounds.map((bound) => scoreOf(node, bound));
  const below = new Float64Array(bounds.length);
  for (const [row, weight] of weights.entries()) {
    if (weight === 0) continue;
    const { mean, sd } = components[row].score;
    for (const [i, score] of scores.entries()) below[i] += weight * normalCdf((score - mean) / sd);
  }
  return [...below, 1].map((total, i) => Math.max(total - (below[i - 1] ?? 0), 0));
}

/** Of a mixture. A weight whose component is null, such as that of "(missing)", is left out. */
function meanAndSd(weights, components) {
  const weighted = (value) => sum(components.map((part, i) => part && weights[i] * value(part)));
  const expect = (value) => weighted(value) / weighted(() => 1);
  const mean = expect((component) => component.mean);
  const variance = expect((component) => component.sd ** 2 + (component.mean - mean) ** 2);
  return { mean, sd: Math.sqrt(variance) };
}

/** As in Python's `Transform.scores`. */
function scoreOf({ transform }, number) {
  if (!transform) return number;
  const { bound, nearest, bend } = transform;
  const forward = (distance) =>
    bend ? distance + bend * Math.log(-Math.expm1(-distance / bend)) : Math.log(distance);
  const direction = Math.sign(nearest - bound);
  const knot = Math.abs(nearest - bound) / 10;
  const beyond = direction * (number - bound) - knot;
  const rising = forward(knot + Math.abs(beyond));
  return direction * (beyond < 0 ? 2 * forward(knot) - rising : rising);
}

/** The derivative of `scoreOf`, without its sign. */
function slopeOf({ transform }, number) {
  if (!transform) return 1;
  const { bound, nearest, bend } = transform;
  const knot = Math.abs(nearest - bound) / 10;
  const distance = knot + Math.abs(Math.sign(nearest - bound) * (number - bound) - knot);
  return 1 / (bend ? -Math.expm1(-distance / bend) : distance);
}

/** As in Python's `Transform.numbers`. */
function numberOf({ transform }, score) {
  if (!transform) return score;
  const { bound, nearest, bend } = transform;
  const direction = Math.sign(nearest - bound);
  const distance = bend
    ? bend * addLogs(0, (direction * score) / bend)
    : Math.min(Math.exp(direction * score), LARGEST_NUMBER);
  const number = bound + direction * distance;
  return bound < 0 && nearest >= 0 ? Math.max(number, 0) : number;
}

function normalDensity(z) {
  return Math.exp(-(z ** 2) / 2) / ROOT_TWO_PI;
}

/** Within 1e-7, by formula 26.2.17 of Abramowitz and Stegun. */
function normalCdf(z) {
  const t = 1 / (1 + 0.2316419 * Math.abs(z));
  const terms = [1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.31938153];
  const polynomial = terms.reduce((total, term) => (total + term) * t, 0);
  const tail = polynomial * normalDensity(z);
  return z < 0 ? tail : 1 - tail;
}

function dot(a, b) {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

function norm(vector) {
  return Math.sqrt(dot(vector, vector));
}

function addMultiple(target, factor, addend) {
  for (let i = 0; i < target.length; i++) target[i] += factor * addend[i];
}

const BLOCKS = DATA.program.blocks.map(
  (variables) => new GaussianBlock(NODES.filter((node) => variables.includes(node.variable))),
);
