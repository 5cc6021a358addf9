"""The sizes of data that are accepted."""

from collections.abc import Sized

from adequacy.errors import InputError

MIN_PAIRS, MAX_PAIRS = 3, 10_000_000
MAX_MEMBERS, MAX_LEVELS = 1000, 50
# Beyond these sizes, powers of an outcome leave the range of a float.
SMALLEST, LARGEST = 1e-50, 1e50


def require_size(rows: object, per_pair: int) -> None:
    if isinstance(rows, Sized) and getattr(rows, "shape", None) != () and len(rows) > per_pair * MAX_PAIRS:
        raise InputError(f"There are more than {MAX_PAIRS:,} pairs, which is the limit. Analyse a random sample.")
