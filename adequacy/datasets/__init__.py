"""Published matched pairs that ship with the package."""

from adequacy.datasets.catalogue import EXAMPLES, load

__all__ = ["EXAMPLES", "load"]
