"""What the sweep times: Python over the attributes of ``Inputs``, or the words after ``bnet``."""

NETWORK_CALLS = [
    "bnet.BayesianNetwork(net.tables)",
    "(str(net), net._repr_html_(), net == net.replace())",
    "net.graph",
    "[net.markov_blanket(name) for name in net]",
    "[net.info[name] for name in net]",
    "net.independent(first, target, list(given))",
    "net.replace(net[target])",
    "net.set(first, {'s0': 0.2})",
    "net.rename({name: name + '_' for name in net})",
    "net.remove(target)",
    "net.describe(target, 'A title')",
    "net.query(target, given)",
    "net.query(target, given, do={first: 's0'})",
    "net.query(target, given, method='sampling')",
    "str(net.marginals(given=given))",
    "net.marginals(given=given, method='sampling')",
    "net.probability({target: 's0'}, given)",
    "net.log_density(given)",
    "net.most_probable(discrete, given)",
    "net.most_probable(discrete, given, top=10)",
    "net.sample(1000, given)",
    "net.plan(target, list(given))",
    "net.explain(target, given)",
    "net.influence(target, given)",
    "net.conflict(given)",
    "net.next_observation(target, given)",
    "net.sensitivity(target, 's0', given)",
    "net.effect({target: 's0'}, first, ('s0', 's1'))",
    "net.log_probability({target: 's0'}, given)",
    "net.counterfactual(target, given, do={first: 's0'}, noise='independent')",
    "net.without_cuts()",
    "net.states(target)",
    "net.explore()",
    "net.save(folder / 'copy.json')",
    "bnet.load(folder / 'net.json')",
    "bnet.independent(net, first, target, list(given))",
    "bnet.adjustment_sets(net, first, target)",
    "(bnet.cpdag(net), bnet.compare(net, net), bnet.moral_graph(net))",
]
TABLE_CALLS = [
    "net.sample(len(rows))",
    "net.query_rows(target, rows.drop(columns=target))",
    "net.query_rows(target, holed.drop(columns=target))",
    "net.log_likelihood(rows)",
    "net.log_likelihood(holed)",
    "net.impute(holed)",
    "bnet.fit(net, rows)",
    "bnet.fit(net, rows).query(target, given, interval=0.9)",
    "bnet.write_table(holed, folder / 'copy.csv')",
    "bnet.write_table(holed, folder / 'copy.parquet')",
    "bnet.read_table(folder / 'rows.csv')",
    "bnet.read_table(folder / 'rows.csv', net)",
    "list(bnet.read_chunks(folder / 'rows.csv'))",
    "bnet.read_table(folder / 'rows.parquet')",
]
PICTURES_AND_FILES = [
    "net.draw().save(folder / 'net.svg')",
    "net.draw(given).save(folder / 'net.svg')",
    "net.draw(tables=True).save(folder / 'net.svg')",
    "bnet.draw(net.graph, around=target).save(folder / 'net.png')",
    "bnet.tornado(net.sensitivity(target, 's0', given))",
    "bnet.from_pgmpy(net.to_pgmpy())",
    *[
        f"(net.save(folder / 'copy.{format}'), bnet.load(folder / 'copy.{format}'))"
        for format in ("bif", "xml", "net", "xdsl", "dne", "xlsx")
    ],
]
LEARNING_CALLS = [
    "bnet.fit(net, holed)",
    "bnet.update(fitted, rows)",
    "bnet.learn(rows)",
    "bnet.learn(holed)",
    "bnet.learn(rows, target=target)",
    "bnet.learn_structure(rows)",
    "bnet.hill_climb(rows)",
    "bnet.chow_liu(rows)",
    "bnet.pc(rows)",
    "bnet.score(net, rows)",
    "bnet.edge_confidence(rows, resamples=5)",
    "bnet.edge_strength(net, rows)",
    "bnet.check_structure(net, rows)",
    "bnet.independence_test(rows, first, target, net[target].parents[:1])",
    "bnet.cross_validate(rows, {'true': net}, target=target, folds=3)",
    "bnet.estimate_effect(net, rows, {target: 's0'}, cause, ('s0', 's1'))",
    "fitted.effect({target: 's0'}, cause, ('s0', 's1'), interval=0.9)",
]
CLASSIFIER_CALLS = [
    *[
        f"bnet.{name}().fit(features, labels).predict_proba(features)"
        for name in ("NaiveBayes", "SPODE", "AODE", "TAN", "KDB")
    ],
    "bnet.NetworkClassifier().fit(features, labels).predict_proba(features)",
    "bnet.NetworkEnsemble().fit(features, labels).predict_proba(features)",
    *[
        f"bnet.{name}().fit(counts, labels).predict_proba(counts)"
        for name in ("GaussianNB", "MultinomialNB", "BernoulliNB", "GaussianDiscriminant")
    ],
    "bnet.Discretizer().fit(features, labels).transform(features)",
]
TIME_CALLS = [
    "timeline.filter('v0', days)",
    "timeline.smooth('v0', days)",
    "timeline.forecast('v0', days, 10)",
    "timeline.most_probable(days)",
    "timeline.log_likelihood(days)",
    "timeline.sample(len(days))",
    "timeline.tracker().update(days.iloc[0].to_dict()).query('v0', ahead=3)",
    "timeline.unroll(10)",
    "timeline.draw().save(folder / 'timeline.svg')",
    "timeline.plot('v0', days)",
    "(timeline.save(folder / 'copy.json'), bnet.load(folder / 'copy.json'))",
    "bnet.fit_dynamic(timeline.edges, days, latent={'v0': 2}, max_iter=10)",
    "bnet.learn_dynamic(days)",
    "bnet.update_dynamic(bnet.fit_dynamic([('v1[t-1]', 'v1')], days), days)",
]
DECISION_CALLS = [
    "choice.solve()",
    "choice.expected_utilities('choice0')",
    "choice.value_of_information(target, before='choice0')",
    "choice.explore()",
    "(choice.save(folder / 'copy.xdsl'), bnet.load(folder / 'copy.xdsl'))",
]
COMMANDS = [
    "--help",
    "show net.json",
    "query net.json {target} --given {first}=s0",
    "query net.json",
    "influence net.json {target} --given {first}=s0",
    "next net.json {target}",
    "sensitivity net.json {target} s0",
    "effect net.json --outcome {target}=s0 --treatment {first} --contrast s0 s1",
    "draw net.json -o net.svg",
    "explore net.json -o net.html",
    "convert net.json copy.json",
    "convert rows.csv copy.parquet",
    "sample net.json -n 1000 -o copy.csv",
    "predict net.json rows.csv --target {target} -o copy.csv",
    "fit net.json rows.csv -o copy.json",
    "learn rows.csv -o copy.json",
    "evaluate rows.csv --target {target} --folds 3",
    "solve choice.json",
    "forecast timeline.json days.csv --target v0 --steps 3",
]

# Each group has its jobs, its kind of network, and the variables and rows of its three inputs.
MORE_VARIABLES = [(6, 20), (150, 1000), (1500, 1000)]
MORE_COLUMNS = [(6, 50), (20, 2000), (200, 2000)]
MORE_ROWS = [(6, 50), (30, 20_000), (30, 200_000)]
MORE_STEPS = [(6, 50), (12, 2000), (12, 20_000)]
GROUPS = {
    "networks": (NETWORK_CALLS + PICTURES_AND_FILES, "discrete", MORE_VARIABLES),
    "gates": (NETWORK_CALLS + TABLE_CALLS[:6], "gates", MORE_VARIABLES),
    "mixed": (NETWORK_CALLS + TABLE_CALLS[:8], "mixed", MORE_VARIABLES),
    "columns": (TABLE_CALLS, "discrete", MORE_VARIABLES),
    "rows": (TABLE_CALLS, "discrete", MORE_ROWS),
    "mixed-rows": (TABLE_CALLS, "mixed", MORE_ROWS),
    "learning-columns": (LEARNING_CALLS + CLASSIFIER_CALLS, "discrete", MORE_COLUMNS),
    "learning-rows": (LEARNING_CALLS + CLASSIFIER_CALLS, "discrete", MORE_ROWS),
    "learning-mixed-columns": (LEARNING_CALLS + CLASSIFIER_CALLS, "mixed", MORE_COLUMNS),
    "learning-mixed-rows": (LEARNING_CALLS + CLASSIFIER_CALLS, "mixed", MORE_ROWS),
    "time-columns": (TIME_CALLS, "mixed", MORE_COLUMNS),
    "time-steps": (TIME_CALLS, "mixed", MORE_STEPS),
    "decisions": (DECISION_CALLS, "discrete", MORE_VARIABLES),
    "commands": (COMMANDS, "discrete", MORE_COLUMNS),
}
