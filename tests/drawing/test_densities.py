import re

import numpy as np

from bnet import CPT, BayesianNetwork, Gaussian

ROWS = {"a": {"intercept": 1e9, "sd": 1}, "b": {"intercept": 1e9 + 20, "sd": 1}}
NET = BayesianNetwork(
    [
        CPT("C", {"a": 0.75, "b": 0.25}),
        Gaussian("<X>", ROWS, parents="C"),
        Gaussian("Y", sd=2, weights={"<X>": -0.5}),
    ]
)


def test_a_density_shows_each_peak_at_its_height():
    diagram = NET.draw(beliefs=True, only="<X>")
    heights = np.array(re.findall(r'valign="bottom" width="3" height="(\d+)"', diagram.source), int)
    assert len(heights) < 25  # nothing is drawn between the peaks
    assert (heights[:8].max(), heights[-8:].max()) == (30, 10)
    assert "1000000005 ± 8.72" in diagram._repr_svg_()


def test_observed_values_and_equations_are_text():
    svg = NET.draw({"Y": 0.25}, tables=True)._repr_svg_()
    assert "= 0.25" in svg
    assert "× &lt;X&gt;" in svg
    assert "1000000020" in svg
