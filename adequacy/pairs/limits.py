"""The sizes of data that are accepted."""

from adequacy.errors import InputError

MIN_PAIRS = 3
MAX_PAIRS = 10_000_000
MAX_MEMBERS = 1000
MAX_LEVELS = 50
MAX_ADJUSTERS = 100
MAX_BYTES = 2 * 10**9
# Beyond these sizes, powers of an outcome leave the range of a float.
SMALLEST = 1e-50
LARGEST = 1e50


def require_size(pairs: float) -> None:
    if pairs > MAX_PAIRS:
        raise InputError(f"There are more than {MAX_PAIRS:,} pairs, which is the limit. Analyse a random sample.")
