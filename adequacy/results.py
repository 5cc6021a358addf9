"""What every result can do. The work is the report layer's, loaded on first use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Interval = tuple[float, float]

# A p-value too small for a float is reported as this bound, never as zero.
SMALLEST_PVALUE = 1e-300


def frozen(values: Array) -> Array:
    view = np.asarray(values).view()
    view.flags.writeable = False
    return view


class Result:
    """Prints as text in a terminal and as tables in a notebook."""

    def summary(self) -> str:
        """The result as plain text."""
        from adequacy.report.text import to_text

        return to_text(self)

    def to_dict(self) -> dict[str, Any]:
        """The result as strict JSON values: an unbounded number is None."""
        from adequacy.report.records import to_dict

        return to_dict(self)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from adequacy.report.html import to_fragment

        return to_fragment(self)
