"""Parallel work, with the same results for any number of workers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from adequacy.errors import InputError, require_integer

T = TypeVar("T")
Block = TypeVar("Block")

_THREADS_FROM = 20_000


def over_blocks(task: Callable[[Block], T], blocks: Sequence[Block], size: int) -> list[T]:
    """`task` on each block of `size` values, in threads where NumPy's loops are long enough to overlap."""
    if size < _THREADS_FROM or len(blocks) == 1:
        return [task(block) for block in blocks]
    # Two only, because each thread holds a block's temporaries.
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(task, blocks))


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
