"""A distribution with the doubt that comes from fitting tables to a limited number of rows."""

from collections.abc import Sequence

from bnet._support.arrays import Array
from bnet._support.labels import ByState
from bnet.model.variable import Variable
from bnet.results.distribution import Distribution, Key
from bnet.results.mixture import Mixture


class Credible(Distribution):
    """A ``Distribution`` with credible intervals, as ``query(..., interval=0.9)`` returns it.

    Attributes
    ----------
    level : float
        The probability that an interval holds the true value.

    Notes
    -----
    The intervals are equal-tailed, by default from 4,000 draws of the tables, or as few as 400 of
    large ones. They cover the doubt in the tables and in their refinements, and not in the
    structure or the cuts. Under the default prior, rows share a simple model and err together, so
    each draw takes one of 40 fits of that model to perturbed counts. A table that was written by
    hand is certain, as is a zero under ``alpha=0``. With missing values an interval is approximate
    and as a rule wide, since values that EM filled in do not count as rows. For a refined answer
    about a cut or a skewed measurement it can be too narrow.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.fit([("好瓜", "纹理")], bnet.datasets.watermelon(), alpha=1)
    >>> answer = net.query("好瓜", given={"纹理": "清晰"}, interval=0.9)
    >>> round(answer["是"], 2), answer.level
    (0.72, 0.9)
    """

    __slots__ = ("_bounds", "level")

    def __init__(
        self, variables: Sequence[Variable], probabilities: Array, bounds: Array, level: float
    ) -> None:
        super().__init__(variables, probabilities)
        self._bounds = bounds
        self.level = level

    @property
    def interval(self) -> dict[Key, tuple[float, float]]:
        """The lower and the upper bound of each probability, under the same keys.

        Examples
        --------
        >>> import bnet
        >>> net = bnet.fit([("好瓜", "纹理")], bnet.datasets.watermelon(), alpha=1)
        >>> lower, upper = net.query("好瓜", interval=0.9).interval["是"]
        >>> round(lower, 1), round(upper, 1)
        (0.3, 0.7)
        """
        lower, upper = self._bounds.reshape(2, -1).tolist()
        return ByState(zip(self, zip(lower, upper, strict=True), strict=True), self._exact_key)

    def _columns(self) -> dict[str, Array]:
        return super()._columns() | {"lower": self._bounds[0], "upper": self._bounds[1]}

    def _title(self) -> str:
        return f"With {100 * self.level:g}% credible intervals"


class CredibleMixture(Mixture):
    """A ``Mixture`` with a credible interval for its mean, from ``query(..., interval=0.9)``.

    Attributes
    ----------
    interval : (float, float)
        The lower and the upper bound of the mean.
    level : float
        The probability that the interval holds the true mean.

    Examples
    --------
    >>> import bnet
    >>> net = bnet.fit([("好瓜", "密度")], bnet.datasets.watermelon())
    >>> lower, upper = net.query("密度", given={"好瓜": "是"}, interval=0.95).interval
    >>> round(lower, 1), round(upper, 1)
    (0.4, 0.7)
    """

    __slots__ = ("interval", "level")

    def __init__(self, mixture: Mixture, interval: tuple[float, float], level: float) -> None:
        for part in Mixture.__slots__:
            setattr(self, part, getattr(mixture, part))
        self.interval = interval
        self.level = level

    def _summary(self) -> dict[str, float]:
        return super()._summary() | {"lower": self.interval[0], "upper": self.interval[1]}

    def _title(self) -> str:
        return f"With a {100 * self.level:g}% credible interval for the mean"
