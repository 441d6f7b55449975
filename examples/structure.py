"""Learn a network of 37 variables from samples of it, and draw the result against the truth.

Give a network file, such as alarm.bif, to use that as the truth in place of a random one.
"""

import sys
from pathlib import Path

import numpy as np

import bnet


def random_network(size=37, states=("low", "normal", "high")):
    random, tables = np.random.default_rng(0), []
    for number in range(size):
        nearby = [table.name for table in tables[-8:]]
        parents = random.permutation(nearby)[: random.choice([1, 1, 2])].tolist()
        values = random.dirichlet([0.5] * len(states), [len(states)] * len(parents))
        tables.append(
            bnet.CPT.from_array(f"X{number}", values, states, dict.fromkeys(parents, states))
        )
    return bnet.BayesianNetwork(tables)


truth = bnet.load(sys.argv[1]) if len(sys.argv) > 1 else random_network()
data = truth.sample(20_000, seed=0)
print(f"The true graph has a BIC of {bnet.score(truth, data):,.0f}.")

output = Path("output")
output.mkdir(exist_ok=True)
for search in (bnet.hill_climb, bnet.learn_structure):
    graph = search(data)
    differences = bnet.compare(graph, truth)
    picture = output / f"{search.__name__}.svg"
    differences.draw().save(picture)
    score = graph.graph["score"]
    print(f"{search.__name__}: BIC {score:,.0f}, {differences.shd} errors; see {picture}")
