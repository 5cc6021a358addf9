"""What every result can do. The work is the report layer's, loaded on first use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[Any]
Interval = tuple[float, float]

# A p-value too small for a float is reported as this bound, never as zero.
SMALLEST_PVALUE = 1e-300
# Added to a divisor, so that a sum with no terms gives zero.
TINY = 1e-300


def frozen(values: Array) -> Array:
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view


class FrozenDict(Mapping[str, T]):
    """A read-only mapping that, unlike a mapping proxy, can be pickled."""

    def __init__(self, items: Mapping[str, T]) -> None:
        self._items = dict(items)

    def __getitem__(self, key: str) -> T:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


@dataclass(frozen=True, eq=False)
class Curve:
    """A function's values `y` at the points `x`."""

    x: Array
    y: Array


class Result:
    """Prints as text in a terminal and as tables in a notebook."""

    @property
    def _report(self) -> Any:
        from adequacy import report

        return report

    def summary(self) -> str:
        """The result as plain text."""
        return self._report.text.render(self._report.layout.blocks(self))

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values: an unbounded number is None."""
        return self._report.records.to_dict(self)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self._report.html.to_fragment(self)
