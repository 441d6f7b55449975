"""Run every benchmark, or those named: ``python -m tests.benchmarks query --only alarm``."""

import argparse
import logging
import sys
from pathlib import Path

import bnet
from tests.benchmarks import bnlearn, harness
from tests.benchmarks.inputs import GENERATED, STANDARD, UNSEEN, available
from tests.benchmarks.speed import (
    causes,
    classifiers,
    continuous,
    decisions,
    diagnosis,
    drawing,
    estimates,
    files,
    first_questions,
    frames,
    gates,
    independence,
    learning,
    questions,
    search,
    sequences,
    tables,
)
from tests.reference_data import ABSENT

MILLION = 1_000_000


def sized(*cases):
    return [case for case in cases if available([case[0]])]


def on_networks(title, benchmark):
    tables = [(f"{title}: standard networks", STANDARD), (f"{title}: generated ones", GENERATED)]
    tables.append((f"{title}: large ones that were not tuned on", UNSEEN))
    return [(heading, benchmark(names)) for heading, names in tables if names]


ROWS = sized(
    *[(name, 100_000) for name in ("alarm", "hepar2", "win95pts")],
    *[(name, 10_000) for name in ("andes", "pigs", "random", "chain")],
    ("alarm", 100),
)
FITS = sized(
    *[("alarm", MILLION, form) for form in learning.FORMS],
    ("alarm", 1000, "categorical"),
    ("chain", 20_000, "categorical"),
    ("many-states", MILLION, "categorical"),
)
SAMPLES = sized(("alarm", MILLION), ("hepar2", MILLION), ("barley", MILLION), ("random", 100_000))
SEARCHES = sized(
    *[(name, 20_000) for name in ("alarm", "insurance", "hepar2", "win95pts")],
    *[("andes", 10_000), ("pigs", 5000), ("alarm", MILLION)],
)
PC_NETWORKS = sized(*[(name, 20_000) for name in ("alarm", "insurance", "win95pts")])
OTHER_SEARCHES = sized(("alarm", 200), ("barley", 20_000), ("random", 5000), ("chain", 1000))
DENSE = [
    *[(40, 4, 1000), (40, 10, 20_000), (50, 8, 5000), (70, 10, 1000)],
    *[(100, 4, 20_000), (100, 8, 2000), (200, 4, 1000), (200, 10, 5000)],
]
FILES = available(["asia", "alarm", "hepar2", "andes", "munin2", "random"])
FIRST = available(["asia", "alarm", "hepar2", "andes", "pigs", "munin2"])
DIAGNOSED = available(["alarm", "hepar2", "andes", "random", "chain"])
CAUSAL = available(["asia", "sachs", "insurance", "alarm", "hepar2", "win95pts"])
DRAWN = available(["asia", "alarm", "hepar2", "andes", "random"])
EMISSIONS = ("discrete", "gaussian")
HMMS = [(states, emission, 200_000, 1) for emission in EMISSIONS for states in (3, 10, 30)]
OTHER_HMMS = [
    *[(5, "discrete", MILLION, 1), (16, "gaussian", 50, 2000), (4, "gaussian", 10_000, 1)],
    (7, "discrete", 1000, 1),
]
QUALITY = "with BIC against the true graph's, and SHD"
BENCHMARKS = {
    "query": on_networks("One query, new pattern", questions.new_patterns),
    "repeat": on_networks("One query, same pattern", questions.same_pattern),
    "marginals": on_networks("All marginals", questions.marginals),
    "most-probable": on_networks("Most probable explanation", questions.most_probable),
    "first": [
        ("The first queries of a process", first_questions.queries(FIRST)),
        ("The first marginals of a process", first_questions.marginals(FIRST)),
    ],
    "against-marginals": on_networks(
        "most_probable, against bnet's own marginals", questions.most_probable_and_marginals
    ),
    "rows": [
        ("query_rows for each row, 20% gaps", frames.query_rows(0.2, ROWS)),
        ("query_rows for each row, no gaps", frames.query_rows(0, ROWS)),
    ],
    "sample": [("Forward sampling", frames.sampling(SAMPLES))],
    "estimates": [
        ("Estimates with every leaf observed", estimates.against_exact(STANDARD)),
        ("Estimates on networks too wide for an exact answer", estimates.against_another_seed()),
    ],
    "fit": [("Fitting", learning.fit(FITS))],
    "em": [("One EM iteration, 10% gaps", learning.em(sized(("alarm", 20_000), ("random", 200))))],
    "hill-climb": [
        (f"Hill climbing: {QUALITY}", search.hill_climb(SEARCHES)),
        ("Hill climbing: other shapes", search.hill_climb(OTHER_SEARCHES)),
    ],
    "learn-structure": [
        (f"The default search: {QUALITY}", search.learn_structure(SEARCHES)),
        ("The default search: other shapes", search.learn_structure(OTHER_SEARCHES[:-1])),
    ],
    "dense": [
        ("Dense Gaussian graphs", search.dense_gaussians(DENSE)),
        ("Dense Gaussian graphs, at FLOP's penalty", search.dense_gaussians(DENSE, penalty=2)),
    ],
    "pc": [
        ("The PC algorithm", independence.on_networks(PC_NETWORKS)),
        ("The PC algorithm: Gaussians", independence.on_gaussians([(50, 3, 5000), (200, 3, 2000)])),
    ],
    "wide": [("The default search on many columns", search.wide([500, 1000, 2000, 4000]))],
    "bootstrap": [("200 resamples in a new process", search.bootstrap(available(["sachs"])))],
    "compile": [("Compiling or loading the search kernels", search.compilation())],
    "gaussian-search": [
        ("Hill climbing on Gaussians: 50 columns and 20,000 rows", continuous.hill_climb())
    ],
    "gaussian": [
        ("One query on Gaussians", continuous.queries()),
        ("Fitting Gaussians", continuous.fit()),
    ],
    "gaussian-gaps": [("Gaussians with a tenth of the cells missing", continuous.with_gaps())],
    "classifiers": [
        ("Classifiers: fit and predict_proba on 500,000 rows by 30 columns", classifiers.large()),
        ("Classifiers on other shapes", classifiers.other_inputs()),
        ("AODE", classifiers.aode()),
        ("Predicting one row", classifiers.one_row()),
    ],
    "diagnosis": [
        ("sensitivity, against bnet's own marginals", diagnosis.sensitivity(DIAGNOSED)),
        ("next_observation over all variables", diagnosis.next_observation(DIAGNOSED)),
    ],
    "decisions": [
        ("Solving a decision network for the first time", decisions.solving(again=False)),
        ("Solving it again, for another finding", decisions.solving(again=True)),
    ],
    "smooth": [
        ("Smoothing a hidden Markov model", sequences.smoothing(HMMS)),
        (
            "Smoothing a hidden Markov model: shapes that were not tuned on",
            sequences.smoothing(OTHER_HMMS),
        ),
    ],
    "baum-welch": [
        ("One EM iteration of a hidden Markov model", sequences.em(HMMS)),
        (
            "One EM iteration of a hidden Markov model: shapes that were not tuned on",
            sequences.em(OTHER_HMMS),
        ),
    ],
    "viterbi": [("The best path of a hidden Markov model", sequences.best_path(HMMS))],
    "filter": [
        ("Filtering ten variables a step", sequences.ten_variables([(3, 100), (5, 200), (8, 500)]))
    ],
    "effect": [("One effect from a network's tables", causes.from_tables(CAUSAL))],
    "estimate-effect": [("An effect and its interval from 30,000 rows", causes.from_data(30_000))],
    "draw": [
        ("Drawing the structure", drawing.pictures(DRAWN, beliefs=False)),
        ("Drawing with beliefs", drawing.pictures(DRAWN, beliefs=True)),
    ],
    "gates": [
        ("One query on gates", gates.first_answers(everything=False)),
        ("All marginals on gates", gates.first_answers(everything=True)),
    ],
    "load": [(f"Loading {kind}", files.loading(FILES, kind)) for kind in files.FORMATS],
    "save": [(f"Saving {kind}", files.saving(FILES, kind)) for kind in files.WRITTEN_FORMATS],
    "tables": [
        ("Reading a million rows of CSV", tables.reading([*available(["alarm"]), "measurements"])),
        ("Learning a network from such a file", tables.learning(available(["alarm"]))),
    ],
    "start": [
        ("Import, load and query in a new process", files.new_process(available(["alarm", "grid"])))
    ],
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="benchmark", help=", ".join(BENCHMARKS))
    parser.add_argument("--only", nargs="+", metavar="network", help="run just these networks")
    parser.add_argument("--record", type=Path, metavar="file", help="add the leads to this file")
    parser.add_argument("--quick", action="store_true", help="one round, and 10 s for a contender")
    parser.add_argument("--without", nargs="+", default=[], metavar="peer", help="leave these out")
    arguments = parser.parse_args()
    if arguments.quick:
        harness.measure(lambda: bnet.warm_up)  # compiling alone would use up a contender's time
        harness.ROUNDS, harness.TIMEOUT_SECONDS = 1, 10
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no benchmark {sorted(unknown)}; choose from {list(BENCHMARKS)}")
    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    print(f"bnet {bnet.__version__}. Median time, with peak extra memory in brackets.")
    if not STANDARD:
        print(f"Only generated networks are used, because {ABSENT}.")
    if not bnlearn.INSTALLED:
        print("bnlearn is left out, because Rscript is not on the PATH.")
    tables = [table for name in arguments.names or BENCHMARKS for table in BENCHMARKS[name]]
    options = arguments.only, arguments.record, arguments.without
    sound = [harness.report(title, cases, *options) for title, cases in tables]
    return 0 if all(sound) else 1


if __name__ == "__main__":
    sys.exit(main())
