"""Learn from a table with gaps, then predict for each row and fill the gaps in."""

import numpy as np

import bnet

truth = bnet.datasets.asia()
patients = truth.sample(20_000, seed=0)
lost = np.random.default_rng(0).random(patients.shape) < 0.2
records = patients.mask(lost)

net = bnet.fit(truth.graph, records)
print(f"EM took {net.em_trace.iterations} iterations.\n")
print(net["lung"], end="\n\n")

risk = net.query_rows("lung", records)["yes"]
print(records.assign(risk=risk).sample(5, random_state=1), end="\n\n")

filled = net.impute(records)
right = (filled.to_numpy() == patients.to_numpy())[lost].mean()
print(f"{right:.0%} of the lost cells were filled in rightly.\n")

print("The likeliest explanation of a bad X-ray in a smoker:")
print(net.most_probable(given={"xray": "yes", "smoke": "yes"}))
