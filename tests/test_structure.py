"""Models, kinds and methods declare their facts, so that a new one needs no other change."""

import ast
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special

import adequacy as aq
from adequacy.confidence_sets.methods import METHODS
from adequacy.models import BUILT_IN, KINDS
from adequacy.models.measurements import Normal

PACKAGE = Path(aq.__file__).parent
# Some of these words also belong to the option `likelihood`. They are caught where they are compared with a method.
NAMES = {*BUILT_IN, *KINDS, *METHODS} - {"conditional", "likelihood"}


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("*.py")), ids=lambda path: str(path.relative_to(PACKAGE)))
def test_nothing_branches_on_a_name_and_packages_only_re_export(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare | ast.MatchValue) and not any(
            isinstance(op, ast.In | ast.NotIn) for op in getattr(node, "ops", ()) if isinstance(node.left, ast.Constant)
        ):
            assert not {leaf.value for leaf in ast.walk(node) if isinstance(leaf, ast.Constant)} & NAMES, node.lineno
        if (
            isinstance(node, ast.Compare)
            and isinstance(node.left, ast.Attribute)
            and node.left.attr in ("method", "kind")
        ):
            assert not any(getattr(side, "value", None) in (*METHODS, *KINDS) for side in node.comparators), node.lineno
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "isinstance" and "models" not in path.parts:
            classes = {type(model).__name__ for model in BUILT_IN.values()} | {"FamilyModel"}
            assert not {leaf.id for leaf in ast.walk(node.args[1]) if isinstance(leaf, ast.Name)} & classes, node.lineno
    assert path.name != "__init__.py" or not any(isinstance(node, ast.FunctionDef | ast.ClassDef) for node in tree.body)


def log_ratios(sample, model):
    logs = np.log(sample.pairs.control / sample.pairs.treated)
    return aq.Profile.normal(logs.mean(), logs.std(ddof=1) / logs.size**0.5, "The mean of the log ratios.")


class GammaTimes(aq.Model):
    name, contrast_name, is_ratio = "gamma", "speed-up", True
    assumes = "times are gamma with shape 3"
    estimators = (aq.Estimator("log-ratio", log_ratios),)

    def residuals(self, draws, effect):
        total = effect * draws.treated + draws.control
        return aq.Residuals(special.betainc(3, 3, effect * draws.treated / total), total)


def test_a_model_in_one_file_reaches_the_summary_the_json_and_the_report():
    rng = np.random.default_rng(0)
    rate = rng.lognormal(size=80)
    pairs = aq.Pairs(rng.gamma(3, 1 / (2 * rate)), rng.gamma(3, 1 / rate), covariates={"risk": np.log(rate)})
    result = aq.analyse(pairs, models=[GammaTimes(), "additive"])
    record, page = json.loads(json.dumps(result.to_dict(), allow_nan=False)), result.to_html()
    assert record["fits"]["gamma"]["effect"] == pytest.approx(np.exp(np.log(pairs.control / pairs.treated).mean()))
    assert "risk" in record["confidence_set"]["models"][0]["best"]["components"]
    assert "A constant speed-up is compatible" in record["verdict"]
    assert "A constant speed-up is compatible" in page
    assert "gamma with shape 3" in page


def test_each_model_gets_its_own_method_or_says_why_it_has_none():
    found = aq.confidence_set(aq.datasets.load("gehan"), models=[GammaTimes(), "additive", "hazard-ratio"])
    assert found.method == "balance, log-rank"
    assert "censored times have no exact residuals" in found["gamma"].obstacle


def test_a_subclass_keeps_its_estimate():
    class Mine(Normal):
        name = "mine"

    assert aq.fit(aq.datasets.load("shoes"), Mine()).interval == aq.fit(aq.datasets.load("shoes"), "normal").interval
