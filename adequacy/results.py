"""What every result can do. The work is the report layer's, loaded on first use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

lazy from adequacy import report

type Array = NDArray[Any]
type Interval = tuple[float, float]

# A p-value too small for a float is reported as this bound, never as zero.
SMALLEST_PVALUE = 1e-300
# Added to a divisor, so that a sum with no terms gives zero.
TINY = 1e-300


def frozen(values: Array) -> Array:
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view


@dataclass(frozen=True, eq=False)
class Curve:
    """A function's values `y` at the points `x`."""

    x: Array
    y: Array


class Result:
    """Prints as text in a terminal and as tables in a notebook."""

    def summary(self) -> str:
        """The result as plain text."""
        return report.text.render(report.layout.blocks(self))

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values: an unbounded number is None."""
        return report.records.to_dict(self)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return report.html.to_fragment(self)
