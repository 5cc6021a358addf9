"""Seeded replicates through joblib, with the same results for any number of workers."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from adequacy.errors import InputError, require_integer

T = TypeVar("T")


def replicate(
    task: Callable[[np.random.Generator], T], count: int, seed: Sequence[int], n_jobs: int | None, label: str
) -> list[T]:
    """`task` run `count` times, each with its own generator. Slow runs show a bar on standard error."""
    from joblib import Parallel, delayed
    from tqdm import tqdm

    if n_jobs is not None and require_integer(n_jobs, "n_jobs", -1) == 0:
        raise InputError("n_jobs must be a number of workers, or -1 for all cores.")
    calls = (delayed(task)(np.random.default_rng([*seed, i])) for i in range(count))
    with Parallel(n_jobs, return_as="generator") as parallel:
        return list(tqdm(parallel(calls), desc=label, total=count, leave=False, delay=0.5))
