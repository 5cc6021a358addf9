"""Data flows one way: at import time, no module needs one from a later layer."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "adequacy"
LAYERS = [
    {"errors", "results", "numerics"},
    {"pairs", "datasets"},
    {"models"},
    {"sufficiency"},
    {"family", "likelihoods"},
    {"confidence_sets"},
    {"analysis", "planning"},
    {"report"},
    {"cli", "__init__", "__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: str(path.relative_to(PACKAGE)))
def test_imports_come_from_the_same_or_an_earlier_layer(path):
    own = RANK[path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("adequacy"):
            for name in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                assert RANK.get(name, 0) <= own, name
