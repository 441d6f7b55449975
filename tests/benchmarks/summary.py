"""The table and the plot of a recorded run: ``python -m tests.benchmarks.summary run.jsonl``."""

import argparse
import json
from collections import defaultdict
from operator import itemgetter
from pathlib import Path
from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.figure import Figure

AHEAD, BEHIND = "#2a6f97", "#c8553d"


def read(path):
    """The cases of each job. A case that was run again counts as it was last."""
    jobs = defaultdict(dict)
    for line in map(json.loads, path.read_text().splitlines()):
        jobs[line["job"].partition(":")[0]][line["case"]] = line
    return {job: list(cases.values()) for job, cases in jobs.items()}


def mean_lead(cases):
    return geometric_mean(case["lead"] for case in cases)


def print_table(jobs):
    print("| Job | Cases | Lead | Least | In the case | bnet | Fastest peer |")
    print("|---|---:|---:|---:|---|---:|---|")
    for job, cases in jobs.items():
        worst = min(cases, key=itemgetter("lead"))
        leads = [f"{lead:.{int(lead < 20)}f}x" for lead in (mean_lead(cases), worst["lead"])]
        ours, theirs = worst["cells"]
        cells = [job, str(len(cases)), *leads, worst["case"], ours, f"{worst['peer']}: {theirs}"]
        print("|", " | ".join(cells), "|")


def plot(jobs, path):
    figure = Figure(figsize=(8.5, 1 + 0.25 * len(jobs)), layout="constrained")
    axes = figure.subplots()
    for place, cases in enumerate(jobs.values()):
        leads = [case["lead"] for case in cases]
        colours = [AHEAD if lead >= 1 else BEHIND for lead in leads]
        axes.scatter(leads, [place] * len(leads), 24, colours, alpha=0.7, linewidths=0)
        axes.scatter(mean_lead(cases), place, 130, "black", marker="|")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", ylim=(len(jobs) - 0.4, -0.6))
    axes.set_xlabel("Fastest peer's time over bnet's (dot: one case; bar: geometric mean)")
    axes.set_yticks(range(len(jobs)), list(jobs))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the file that --record wrote")
    parser.add_argument("--plot", type=Path, default=Path("docs/images/benchmarks.svg"))
    arguments = parser.parse_args()
    jobs = read(arguments.run)
    print_table(jobs)
    # Some jobs are set against another of bnet's own, which is no lead over a peer.
    plot({job: cases for job, cases in jobs.items() if cases[0]["own"] == "bnet"}, arguments.plot)


if __name__ == "__main__":
    main()
