"""What a page needs to refine its answers about measurements with the numbers that are typed."""

import numpy as np

from bnet._support.normal import FAR
from bnet.inference.engine import Engine
from bnet.inference.model import Model
from bnet.inference.refining.cut import CutRefiner
from bnet.inference.refining.refiner import FURTHEST, NOTICEABLE_BLUR, Refiner
from bnet.inference.refining.regression import COLLINEAR, LEAST_VARIANCE
from bnet.model.refinement import Term, term_values
from bnet.page.document import Json


def export_refining(engine: Engine) -> Json:
    model = engine.model
    return {
        "thresholds": {
            "collinear": COLLINEAR,
            "leastVariance": LEAST_VARIANCE,
            "noticeableBlur": NOTICEABLE_BLUR,
            "far": FAR,
            "furthest": FURTHEST,
        },
        "refiners": [
            _describe_refiner(model, variable, refiner)
            for variable, refiner in sorted({**engine.gaussian_refiners, **engine.refiners}.items())
            if variable not in model.constants
        ],
    }


def _describe_refiner(model: Model, variable: int, refiner: Refiner) -> Json:
    described = {
        "variable": variable,
        "terms": [_describe_term(model, term) for term in refiner.terms],
        "cases": refiner.cases,
        "centres": refiner.centres.tolist(),
        "sds": refiner.sds.tolist(),
        "blurs": refiner.blurs.tolist(),
        "correlations": refiner.correlations.tolist(),
        "cuts": refiner.cuts.tolist(),
        "intervalFactors": refiner.interval_factors.tolist(),
        "stateFactors": [
            _describe_term(model, term) | {"factor": factor}
            for term, factor in refiner.state_factors.items()
        ],
    }
    if isinstance(refiner, CutRefiner):  # JSON has no infinity, so they end at the largest float
        described["shapes"] = np.nan_to_num(refiner.shapes).tolist()
        described["ends"] = np.nan_to_num(refiner.ends.T).tolist()
    return described


def _describe_term(model: Model, term: Term) -> Json:
    """A measurement's value is the number typed. Any other's goes by its state."""
    index = model.index(term.name)
    variable = model.variables.get(index)
    if variable is None or variable.cuts is not None:
        return {"variable": index}
    codes = np.arange(len(variable.states))
    [values] = term_values([term], {term.name: codes}, {term.name: variable}, len(codes))
    return {"variable": index, "byState": [None if np.isnan(value) else value for value in values]}
