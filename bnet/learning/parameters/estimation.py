"""From cases to a network, by counting or by EM. Every learner of tables ends here."""

from dataclasses import replace

from bnet._support.labels import check_choice, listing
from bnet._support.limits import check_count, check_limit, check_non_negative
from bnet.dataset.cases import Cases
from bnet.dataset.options import Missing
from bnet.errors import ColumnName, DataError, InvalidArgument, Option, warn
from bnet.inference.sampling.draws import Seed, seed_sequence
from bnet.learning.parameters.em import EMSettings, run_em
from bnet.learning.statistics.intervals import with_interval_summaries
from bnet.learning.statistics.sufficient import Statistics
from bnet.learning.transforms.mapping import log_jacobian, on_scales, shifted
from bnet.model.provenance import Provenance
from bnet.model.record import NetworkRecord, VariableInfo
from bnet.network import BayesianNetwork


def count_in(
    before: Statistics, cases: Cases, missing: Missing, settings: EMSettings, provenance: Provenance
) -> BayesianNetwork:
    """The network that has counted the cases as well as what it knew ``before``."""
    hidden = sorted(before.hidden & cases.with_gaps)
    if hidden and missing == "available":
        raise InvalidArgument(
            f"No row has the hidden {listing(hidden)}. Leave out ",
            Option("missing", "available"),
            ".",
        )
    _check_observed_somewhere(before, cases)
    before = with_interval_summaries(before, cases)
    trace = None
    if cases.with_gaps and missing != "available":
        after, trace = run_em(before, cases, settings)
        trace = shifted(trace, log_jacobian(cases))
    else:
        after = before.plus(before.count(cases))
    info = dict.fromkeys(before.hidden, VariableInfo(hidden=True))
    tables = [on_scales(table, cases.transforms) for table in after.tables()]
    provenance = replace(provenance, em_trace=trace, rows_per_weight=cases.rows_per_weight)
    return BayesianNetwork(NetworkRecord.of(tables, info, provenance))


def _check_observed_somewhere(before: Statistics, cases: Cases) -> None:
    """Without rows, a discrete variable still has its prior, but a Gaussian has no scale."""
    for name in cases.always_set:
        if name in before.discrete and not before.discrete[name].tally.counts.any():
            warn(ColumnName(name), " was set in every row, so its table is only its prior.")
        elif name in before.gaussian and not before.gaussian[name].moments.weight.any():
            raise DataError(
                ColumnName(name),
                " was set in every row, so no row counts for its table. Add rows in which it was "
                "observed, or take it out of the cells of ",
                Option("interventions"),
                " and allow it no parents.",
            )


def em_settings(
    missing: Missing,
    max_iter: int | None,
    tol: float,
    restarts: int | None,
    seed: Seed,
    memory_limit: float,
) -> EMSettings:
    check_limit(memory_limit)
    check_choice("missing", missing, ["em", "available", "state"])
    return EMSettings(
        max_iter=None if max_iter is None else check_count("max_iter", max_iter, least=1),
        tol=check_non_negative("tol", tol),
        restarts=None if restarts is None else check_count("restarts", restarts, least=0),
        seeds=seed_sequence(seed),
        memory_limit=memory_limit,
    )
