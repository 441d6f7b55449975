"""Count more rows into a fitted network."""

from numpy.typing import ArrayLike

from bnet._support.labels import listing
from bnet._support.limits import DEFAULT_MEMORY_LIMIT
from bnet.data.frames.arrays import as_frame
from bnet.dataset.options import Missing
from bnet.errors import InvalidArgument, PythonAdvice, WrongType
from bnet.inference.sampling.draws import Seed
from bnet.learning.parameters.em import MAX_ITER, TOLERANCE
from bnet.learning.parameters.estimation import count_in, em_settings
from bnet.learning.parameters.gates import OpenGates, remembered_prior, takes_more_rows
from bnet.learning.parameters.refinements import with_more_rows
from bnet.learning.statistics.sufficient import Statistics
from bnet.learning.transforms.mapping import with_transforms
from bnet.network import BayesianNetwork


def update(
    net: BayesianNetwork,
    data: object,
    *,
    sample_weight: ArrayLike | str | None = None,
    interventions: str | None = None,
    missing: Missing = "em",
    max_iter: int = MAX_ITER,
    tol: float = TOLERANCE,
    restarts: int | None = None,
    seed: Seed = 0,
    memory_limit: float = DEFAULT_MEMORY_LIMIT,
) -> BayesianNetwork:
    """Count more rows into a fitted network. On complete data, this equals one fit on all rows.

    A new value becomes a state, unless the variable's states were declared. Each variable keeps
    its kind, its cuts or transform, and its ``alpha``. The default prior is worked out again from
    all the counts. A k-of-n gate stays as it is. A wide noisy gate comes near to one fit on all
    rows: its strengths are the prior, each worth as many cases as the earlier rows told of it.

    Parameters
    ----------
    net : BayesianNetwork
        From ``fit`` or ``learn``, or from a JSON file of such a network. It is not changed.
    data : frame, mapping of columns or array
        The new rows.
    sample_weight : sequence or str, optional
        How many rows each row counts as, or the name of the column that says so. They keep the
        scale of the network's earlier weights, so a survey can be counted in parts.
    interventions : str, optional
        The column that names the variables that were set in each row, as in ``fit``.
    missing : {"em", "available", "state"}, default "em"
        As in ``fit``. EM fills in only the new rows, with the earlier counts as its prior.
    max_iter, tol, restarts, seed, memory_limit
        As in ``fit``.

    Returns
    -------
    BayesianNetwork
        A new network.

    Examples
    --------
    >>> from bnet import fit
    >>> net = fit([("Rain", "Grass")], {"Rain": ["yes", "no"], "Grass": ["wet", "dry"]})
    >>> grass = update(net, {"Rain": ["yes"], "Grass": ["flooded"]})["Grass"]
    >>> grass.states, grass.counts.tolist()
    (('dry', 'flooded', 'wet'), [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0]])
    """
    if not isinstance(net, BayesianNetwork):
        raise WrongType(
            f"update takes a fitted BayesianNetwork, not {type(net).__name__}. A network over time "
            "learns from more rows with update_dynamic(net, data)."
        )
    if unfitted := [
        table.name for table in net.tables if not (table.tally or takes_more_rows(table))
    ]:
        raise InvalidArgument(
            f"There are no counts to add to for {listing(unfitted)}: only fit makes them, and only "
            "JSON files keep them. To start from these tables, say how many rows they are worth: ",
            PythonAdvice("prior_weight", "bnet.fit(net, data, prior_weight=10)"),
            ".",
        )
    settings = em_settings(missing, max_iter, tol, restarts, seed, memory_limit)
    gates = OpenGates(net.record.tables, remembered_prior)
    before = gates.added_to(Statistics.of(net.record))
    frame = as_frame(data).with_aliases(net.record.titles)
    scale = net.record.provenance.rows_per_weight
    cases = before.cases_to_add(frame, sample_weight, missing, scale, interventions=interventions)
    cases = with_transforms(cases, net.record.transforms)
    gates.check(cases, missing)
    before = before.widened(cases.variables, memory_limit)
    updated = count_in(before, cases, missing, settings, net.record.provenance)
    record = with_more_rows(gates.closed(updated.record, cases), cases)
    return BayesianNetwork(net.record.refitted(record))
