"""R's bnlearn, timed inside R so that starting it and reading the input are not counted."""

import shutil
import subprocess

from tests.benchmarks.harness import Timed

INSTALLED = bool(shutil.which("Rscript"))

_SCRIPT = """
suppressMessages(library(bnlearn)); args <- commandArgs(TRUE)
{set_up}
before <- sum(gc(reset = TRUE)[, 2])
start <- Sys.time(); result <- {job}; seconds <- as.numeric(Sys.time() - start, units = "secs")
usage <- gc()
cat(format(c(seconds, sum(usage[, ncol(usage)]) - before, {answer}), digits = 17), sep = "\\n")
"""


def run(set_up, job, answer, *paths):
    """``answer`` turns the job's ``result`` into numbers. The paths are in ``args``."""
    script = _SCRIPT.format(set_up=set_up, job=job, answer=answer)
    command = ["Rscript", "-", *map(str, paths)]
    output = subprocess.run(command, input=script, capture_output=True, text=True, check=True)
    seconds, mebibytes, *numbers = map(float, output.stdout.split())
    return Timed(seconds, numbers, int(mebibytes * 2**20))
