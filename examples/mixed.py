"""Measurements beside categories: as Gaussians, and cut into intervals."""

from pathlib import Path

import bnet

output = Path("output")
output.mkdir(exist_ok=True)
melons = bnet.datasets.watermelon()

# A measurement that is an effect stays Gaussian.
edges = [("好瓜", "纹理"), ("好瓜", "密度"), ("好瓜", "含糖率"), ("密度", "含糖率")]
net = bnet.fit(edges, melons)
print(net["含糖率"], end="\n\n")
print(net.query("好瓜", given={"密度": 0.697, "含糖率": 0.460}), end="\n\n")
print(net.query("含糖率", given={"纹理": "清晰"}), end="\n\n")
sweet = net.probability({"含糖率": bnet.between(0.3, None)}, given={"纹理": "清晰"})
print(f"P(含糖率 >= 0.3 | 纹理=清晰) = {sweet:.3f}\n")
net.draw(given={"纹理": "清晰"}).save(output / "gaussians.svg")

# A search cuts the measurements, so that they can be causes too. Numbers are still evidence.
learned = bnet.learn(melons, target="好瓜")
print(learned["含糖率"].states, end="\n\n")
print(learned.query("好瓜", given={"含糖率": 0.460}))
learned.draw(given={"含糖率": 0.460}).save(output / "cuts.svg")
