// The best policies and their expected utilities. A utility is a childless variable with two states.
// With the utility's numbers in its table, the same program weighs each outcome by them.

const TIE = 1e-12;

/**
 * All that the page shows for some findings. If there is no answer, it has either the `conflict`
 * among the findings or the decision that is `awaited`.
 */
function answerFor(findings) {
  const awaited = awaitedDecision(findings);
  if (awaited) return { findings, awaited };
  const best = solve(findings);
  if (!best) return { findings, conflict: culprits(findings) };
  const refined = refinedNodes(findings, best.posterior);
  const beliefs = new Map(
    NODES.map((node) => [node, beliefOf(best.posterior, node, refined.get(node))]),
  );
  const worthOf = (decision, option) =>
    solve(withFinding(findings, decision, { states: [option] }))?.utility ?? null;
  const options = new Map(
    DECISIONS.map((decision) => [decision, decision.states.map((_, i) => worthOf(decision, i))]),
  );
  return { findings, ...best, beliefs, refined, options };
}

/** The consequences of a decision cannot be observed before it is made. */
function awaitedDecision(findings) {
  const observed = [...findings.keys()].filter((node) => !isSet(findings, node));
  const causes = reachable(observed, (node) => (isSet(findings, node) ? [] : node.parents));
  return DECISIONS.find((decision) => causes.has(decision) && !findings.has(decision));
}

/** Backward induction: each open decision does its best, knowing that the later ones will too. */
function solve(findings) {
  const policies = new Map();
  let posterior = infer(findings);
  if (!posterior) return null;
  for (const decision of DECISIONS.filter((node) => !findings.has(node)).reverse()) {
    policies.set(decision, bestPolicy(decision, findings, policies, posterior.logTotal));
  }
  if (policies.size) posterior = infer(findings, policies);
  const utility = sum(UTILITIES.map((node) => expectedUtility(posterior, node)));
  return { policies, posterior, utility };
}

/**
 * The decision is still at random, so that each option meets each situation equally often. Gains and
 * losses are weighed apart, so that a huge cost cannot drown the small differences between others.
 */
function bestPolicy(decision, findings, policies, logTotal) {
  const worths = new Float64Array(decision.factor.values.length);
  const errors = new Float64Array(worths.length);
  for (const node of UTILITIES) {
    for (const sign of [1, -1]) {
      const amounts = node.utilities.map((utility) => Math.max(sign * utility, 0));
      const most = largest(amounts);
      if (most === 0) continue;
      const values = Float64Array.from(amounts.flatMap((amount) => [amount / most, 0]));
      const table = { scope: node.factor.scope, values };
      const weighed = infer(findings, new Map([...policies, [node, table]]));
      if (!weighed) continue;
      const expected = most * Math.exp(weighed.logTotal - logTotal);
      for (const [cell, share] of familyBelief(weighed, decision).entries()) {
        worths[cell] += sign * expected * share;
        errors[cell] += TIE * expected * share;
      }
    }
  }
  const values = new Float64Array(worths.length);
  for (let start = 0; start < worths.length; start += decision.states.length) {
    const cells = decision.tieOrder.map((option) => start + option);
    const enough = largest(cells.map((cell) => worths[cell] - errors[cell]));
    values[cells.find((cell) => worths[cell] + errors[cell] >= enough)] = 1;
  }
  return { scope: decision.factor.scope, values };
}

function expectedUtility(posterior, node) {
  return sum(parentsBelief(posterior, node).map((chance, row) => chance * node.utilities[row]));
}
