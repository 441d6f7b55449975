"""Gaussian decision boundaries: linear with one covariance, quadratic with one for each class."""

from pathlib import Path

import numpy as np
from matplotlib import pyplot

import bnet

output = Path("output")
output.mkdir(exist_ok=True)

truth = bnet.GaussianDiscriminant.from_parameters(
    means=[[0, 0], [1.5, 1]],
    covariances=[[[0.5, 0.2], [0.2, 0.3]], [[2, -0.9], [-0.9, 2]]],
    classes=["narrow", "wide"],
    names=["x", "y"],
)
train, test = truth.network_.sample(300, seed=0), truth.network_.sample(10_000, seed=1)
models = {
    "Linear": bnet.GaussianDiscriminant(shared_covariance=True),
    "Quadratic": bnet.GaussianDiscriminant(),
}

xs, ys = np.meshgrid(np.linspace(-5, 7, 200), np.linspace(-4.5, 5, 200))
grid = np.column_stack([xs.ravel(), ys.ravel()])


def draw_boundary(axes, model, style):
    """Draw the line where the two classes are equally probable."""
    posterior = model.predict_proba(grid)[:, 0].reshape(xs.shape)
    contour = axes.contour(xs, ys, posterior, [0.5], colors="black", linestyles=style)
    return contour.legend_elements()[0][0]


figure, panels = pyplot.subplots(ncols=2, figsize=(8.4, 3.8), sharey=True, layout="constrained")
for axes, (title, model) in zip(panels, models.items(), strict=True):
    model.fit(train[["x", "y"]], train["class"])
    axes.set_title(f"{title}: {model.score(test, test['class']):.1%} right")
    print(axes.get_title())
    legend = {}
    for label, marker in zip(model.classes_, "o^", strict=True):
        rows = train[train["class"] == label]
        legend[label] = axes.scatter(rows["x"], rows["y"], s=12, marker=marker, alpha=0.7)
    legend["fitted boundary"] = draw_boundary(axes, model, "solid")
    legend["true boundary"] = draw_boundary(axes, truth, "dotted")
print(f"True parameters: {truth.score(test, test['class']):.1%} right")

figure.legend(legend.values(), legend.keys(), loc="outside right center", frameon=False)
figure.savefig(output / "boundaries.png")
