"""Models, kinds and methods declare their facts, so that a new one needs no other change."""

import ast
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy import special

import adequacy as aq
from adequacy.models import BUILT_IN, KINDS
from adequacy.models.measurements import Normal

PACKAGE = Path(aq.__file__).parent
TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in sorted(PACKAGE.rglob("*.py"))}


def test_packages_only_re_export_and_each_name_is_one_class():
    defined = [(path, node) for path, tree in TREES.items() for node in tree.body if hasattr(node, "decorator_list")]
    assert not [path for path, _ in defined if path.name == "__init__.py"]
    classes = Counter(node.name for _, node in defined if isinstance(node, ast.ClassDef))
    assert classes.most_common(1)[0][1] == 1


def test_the_equations_and_the_checks_branch_on_no_models_name():
    for path, tree in TREES.items():
        if {"equations", "sufficiency", "confidence_sets", "family"} & set(path.parts):
            compared = (leaf for node in ast.walk(tree) if isinstance(node, ast.Compare) for leaf in ast.walk(node))
            assert not {leaf.value for leaf in compared if isinstance(leaf, ast.Constant)} & {*BUILT_IN, *KINDS}, path


@pytest.mark.parametrize("name", [name for name in aq.__all__ if name[0].isupper() or callable(getattr(aq, name))])
def test_every_public_name_has_a_numpy_docstring_with_an_example(name):
    text = getattr(aq, name).__doc__
    assert ">>>" in text
    assert "Parameters\n" in text or "Attributes\n" in text or name == "InputError"


def test_the_subpackages_resolve_after_a_bare_import():
    code = "import adequacy; adequacy.family.rates; adequacy.models.measurements.Normal"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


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
    assert "holds only gamma (speed-up" in record["verdict"]
    assert "holds only gamma (speed-up" in page
    assert "gamma with shape 3" in page


def test_each_model_gets_its_own_method_or_says_why_it_has_none():
    found = aq.confidence_set(aq.datasets.load("gehan"), models=[GammaTimes(), "additive", "hazard-ratio"])
    assert found.method == "balance, log-rank"
    assert "censored times have no exact residuals" in found["gamma"].obstacle


def test_a_subclass_keeps_its_estimate():
    class Mine(Normal):
        name = "mine"

    assert aq.fit(aq.datasets.load("shoes"), Mine()).interval == aq.fit(aq.datasets.load("shoes"), "normal").interval
