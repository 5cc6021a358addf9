"""Precision from duplicates. The true error variance is 4, and the profile likelihood finds half of it."""

import numpy as np

import adequacy as aq

rng = np.random.default_rng(1)
truth = rng.normal(100, 15, 200)
found = aq.precision(aq.Pairs(*rng.normal(truth, 2, (2, 200))), prior=(100, 15))
print(found)
found.plot().figure.savefig("duplicates.png", dpi=100)
