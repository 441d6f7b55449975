// The questions that the page asks. Each is the same program, run on other factors.

const PLAIN_FACTORS = DATA.program.factors.map((table) => [table, ONE]);

/**
 * The posterior given the findings, or null if they are impossible. `tables` replaces those of some
 * nodes. An observation weighs its variable's table, and an intervention takes its place.
 */
function infer(findings, tables = new Map()) {
  const factors = [...PLAIN_FACTORS];
  for (const [node, table] of tables) factors[node.variable] = [table, ONE];
  for (const [node, { mode, states }] of findings) {
    if (node.kind === "gaussian") continue;
    const values = new Float64Array(EXECUTOR.sizes[node.variable]);
    for (const state of states) values[state] = 1;
    const table = mode === "do" ? ONE : node.factor;
    factors[node.variable] = [table, { scope: [node.variable], values }];
  }
  const components = new Map();
  for (const block of BLOCKS) {
    const answer = block.given(findings);
    factors[block.nodes[0].variable] = [answer.density, ONE];
    for (const entry of answer.components) components.set(...entry);
  }
  const posterior = EXECUTOR.run(factors);
  return posterior && { ...posterior, components };
}

/** The joint distribution of a node's parents and itself, in the order of its table. */
function familyBelief(posterior, node) {
  return EXECUTOR.contract(posterior.joints[node.variable], ONE, node.factor.scope).values;
}

function parentsBelief(posterior, node) {
  const parents = node.factor.scope.slice(0, -1);
  return EXECUTOR.contract(posterior.joints[node.variable], ONE, parents).values;
}

/** A Gaussian's bell curves and their weights. */
function mixtureOf(posterior, node) {
  return { weights: parentsBelief(posterior, node), components: posterior.components.get(node) };
}

/** The probability of each state, or of each column of a Gaussian's histogram. */
function beliefOf(posterior, node, refined = null) {
  if (node.kind === "gaussian") {
    return columnMasses(node, refined ?? mixtureOf(posterior, node), node.bounds);
  }
  if (refined) return refined.weights;
  return EXECUTOR.contract(posterior.joints[node.variable], ONE, [node.variable]).values;
}

/** The mean and sd of a node that is drawn as a histogram of numbers, or else null. */
function momentsOf({ posterior, beliefs, refined }, node) {
  if (node.kind === "gaussian") {
    const { weights, components } = refined.get(node) ?? mixtureOf(posterior, node);
    return meanAndSd(weights, components);
  }
  if (!(node.hasColumns && node.components)) return null;
  return meanAndSd(beliefs.get(node), (refined.get(node) ?? node).components);
}

/** Of impossible findings, some that are impossible together and could not do with one less. */
function culprits(findings) {
  let remaining = findings;
  for (const [node, { mode }] of findings) {
    const fewer = withFinding(remaining, node, null);
    if (mode === "given" && !infer(fewer)) remaining = fewer;
  }
  const observed = [...remaining.keys()].filter((node) => remaining.get(node).mode === "given");
  const causes = reachable(observed, (node) => (isSet(findings, node) ? [] : node.parents));
  return new Map([...remaining].filter(([node]) => causes.has(node)));
}

function isSet(findings, node) {
  return findings.get(node)?.mode === "do";
}

/**
 * The share of the target's entropy that observing each node would remove, best first. It yields
 * after each run of the program, so that the caller can let the page respond.
 */
function* rankObservations(target, { findings, policies, posterior }) {
  const isOpen = (node) => !findings.has(node) || findings.get(node).states.length > 1;
  const candidates = UNCERTAIN_NODES.filter((node) => node !== target && isOpen(node)).map(
    (node) => ({ node, belief: beliefOf(posterior, node), information: 0 }),
  );
  let entropy = 0;
  for (const [state, chance] of beliefOf(posterior, target).entries()) {
    if (chance === 0 || !isOpen(target)) continue;
    entropy -= chance * Math.log(chance);
    const supposed = withFinding(findings, target, { mode: "given", states: [state] });
    const conditional = infer(supposed, policies);
    for (const candidate of candidates) {
      const belief = beliefOf(conditional, candidate.node);
      candidate.information += chance * divergence(belief, candidate.belief);
    }
    yield;
  }
  return candidates
    .filter(({ information }) => information > 1e-12)
    .map(({ node, information }) => ({ node, share: Math.min(information / entropy, 1) }))
    .sort((a, b) => b.share - a.share);
}

function divergence(belief, reference) {
  return sum(
    belief.map((p, i) => (p > 0 && reference[i] > 0 ? p * Math.log(p / reference[i]) : 0)),
  );
}
