"""Why an answer is what it is: its findings, its table entries, and what else could be observed."""
