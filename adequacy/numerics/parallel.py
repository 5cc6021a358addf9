"""Parallel work, with the same results for any number of workers."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
lazy from joblib import Parallel, delayed
lazy from joblib.parallel import get_active_backend
lazy from tqdm import tqdm

from adequacy.errors import InputError, require_integer

_THREADS_FROM = 20_000


def over_blocks[Block, T](
    task: Callable[[Block], T], blocks: Sequence[Block], size: int, n_jobs: int | None
) -> list[T]:
    """`task` on each block of `size` values, in threads where NumPy's loops are long enough to overlap."""
    if size < _THREADS_FROM or len(blocks) == 1 or n_jobs == 1:
        return [task(block) for block in blocks]
    # Two only, because each thread holds a block's temporaries.
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(task, blocks))


def spread[Block, T](task: Callable[[Block], T], items: Sequence[Block], n_jobs: int | None, label: str) -> list[T]:
    """`task` on each item, through joblib. Slow runs show a bar on standard error."""
    if n_jobs is not None and require_integer(n_jobs, "n_jobs", -1) == 0:
        raise InputError("n_jobs must be a number of workers, or -1 for all cores.")
    # The multiprocessing back end gives its results only at the end, and so has no bar.
    return_as = "generator" if get_active_backend()[0].supports_return_generator else "list"
    with Parallel(n_jobs, return_as=return_as) as parallel:
        return list(tqdm(parallel(map(delayed(task), items)), desc=label, total=len(items), leave=False, delay=0.5))


def replicate[T](
    task: Callable[[np.random.Generator], T], count: int, seed: Sequence[int], n_jobs: int | None, label: str
) -> list[T]:
    """`task` run `count` times, each with its own generator."""
    return spread(partial(_seeded, task, seed), range(count), n_jobs, label)


def _seeded[T](task: Callable[[np.random.Generator], T], seed: Sequence[int], index: int) -> T:
    return task(np.random.default_rng([*seed, index]))
