"""No two statements of a summary contradict each other, and its advice leads somewhere."""

import io
import json
import os
import re
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import adequacy as aq
from adequacy.models import BUILT_IN
from adequacy.report import methods, sentences
from adequacy.report.words import Words
from tests import curves
from tests import generators as g

# The whole sweep of 300 takes a few minutes; set SUMMARIES=300 for it.
SIMULATED = int(os.environ.get("SUMMARIES", 60))


def varied(seed):
    """A small study of any kind, with or without an effect, that may break the law of its models."""
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    if seed % 3 == 2:
        kind, n = pick(*curves.MAKE), pick(30, 150, 800)
        design = pick({}, {"adjusters": 2}, {"reuse": 4}, {"clusters": 10}, {"controls": 2}, {"covariate": False})
        return aq.analyse(curves.MAKE[kind](pick(0, 0.5, 1), n, rng, **design), kind=kind)
    model, n = pick(*g.EFFECTS), pick(6, 15, 40, 150)
    design = {"sets": pick("1:1", "1:1", "1:1", "mixed"), "covariates": pick(0, 0, 1, 3) * (n > 6)}
    if model in g.EXPONENTIAL:
        size = pick(0, 0.15, 1)
        effect = 3 ** (size / 2) if model == "multiplicative" else size
        record = pick(None, None, g.rounded(0.1, "up"))
        pairs = g.exponential(
            model, n, rng, effect=effect, censored=pick(0, 0.4), shape=pick(1, 1, 2), record=record, **design
        )
    elif model in g.HAZARDS:
        pairs = g.cohort(model, n, rng, baseline=pick("humped", "bathtub"), visits=pick(None, "uneven"), **design)
    elif (kind := BUILT_IN[model].kind) == "measurements":
        pairs = g.measurements(model, n, rng, errors=pick("normal", "t2"), unequal=pick(False, True), **design)
    elif kind == "counts":
        pairs = g.counts(model, n, rng, noise=pick("none", "gamma"), mean=pick(5.0, 0.3), **design)
    else:
        pairs = g.binary(model, n, rng, risk=0.3, **design)
    return aq.analyse(pairs, kind=BUILT_IN[model].kind)


def assert_consistent(result):
    """Reads the printed summary, and compares it with the numbers."""
    record, lines = json.loads(json.dumps(result.to_dict(), allow_nan=False)), result.summary().split("\n")
    text, alpha = " ".join(" ".join(lines).split()), 0.05
    parts = {part.name: part for found in result.sets for part in found if part.best}
    assert all(sentence in text for sentence in record["verdict"].split(". "))
    assert all(note in text for note in record["notes"])
    assert not re.search(r"\bnan\b|\bnone\b|[ψΔφ]|p = 0\b(?!\.)", text)
    assert max(map(len, lines)) <= 100
    assert {fit.excludes_no_effect for fit in result.opening} <= {result.no_effect_pvalue <= alpha}
    for name, part in parts.items():
        assert part.compatible == (part.pvalue > alpha)
        if part.model.has_law:
            assert part.compatible == bool(re.search(rf"(holds|only|;) {name} \(", text))
            continue
        row = next(line for line in lines if line.startswith(part.model.contrast_name + "  "))
        fit = result.fits[name]
        assert ("excluded" in row, "not testable" in row) == (not part.compatible, not part.testable)
        assert fit.interval[0] <= fit.effect <= fit.interval[1]
        assert not part.compatible or fit.effect in part
        if part.compatible and part.model.lam is not None and result.scale:
            assert result.scale.fits
            assert result.scale.lam_interval[0] <= part.model.lam <= result.scale.lam_interval[1]
    if "Under that law, λ" in text:
        low, high = result.family.lam_interval
        assert all(part.compatible == (low <= part.model.lam <= high) for part in result.confidence_set if part.best)
    for kind in re.findall(r"\(--kind (\w+)\)", text):
        assert aq.confidence_set(result.pairs, kind=kind).candidates


@pytest.mark.parametrize("name", aq.datasets.EXAMPLES)
def test_each_bundled_summary_is_consistent_and_fits_a_screen(name):
    result = aq.analyse(aq.datasets.load(name), kind=aq.datasets.EXAMPLES[name].kind)
    assert_consistent(result)
    lines = result.summary().split("\n")
    assert len(lines) <= 30


@pytest.mark.parametrize("seed", range(SIMULATED))
def test_varied_summaries_are_consistent(seed):
    assert_consistent(varied(seed))


def test_a_mean_beyond_follow_up_is_flagged(diabetic):
    assert "rests on extrapolation" in diabetic.summary()
    assert "extrapolation" not in aq.analyse(aq.datasets.load("coal")).summary()


def test_printing_on_a_windows_console(diabetic, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    print(diabetic, diabetic.fits["additive"], flush=True)
    assert b"lambda" in console.buffer.getvalue()


def test_a_ratio_says_which_means_it_compares():
    values = np.exp(np.random.default_rng(0).normal(5, [[1.3], [0.3]], (2, 80)))
    geometric = aq.analyse(aq.Pairs(*values), kind="measurements")
    assert geometric.fits["ratio"].contrast == pytest.approx(np.exp(np.log(values[0] / values[1]).mean()))
    values[0, 0] = 0
    arithmetic = aq.analyse(aq.Pairs(*values), kind="measurements")
    assert arithmetic.fits["ratio"].contrast == pytest.approx(values[0].sum() / values[1].sum(), rel=1e-4)
    for result, means in ((geometric, "geometric"), (arithmetic, "arithmetic")):
        assert f"ratio is of {means} means" in result.summary()
        assert f"ratio is of {means} means" in methods.paragraph(result, Words(result))


def test_a_covariate_that_stands_out_alone_has_its_own_pvalue():
    # The treated member fails first in 30 of 50 pairs of one type, and in 18 of 50 of the other.
    first = np.r_[np.arange(50) % 5 < 3, np.arange(50) * 7 % 50 < 18]
    early = np.random.default_rng(0).exponential(size=100)
    late = early + np.random.default_rng(1).exponential(size=100)
    kinds = {"type": np.repeat(["a", "b"], 50)}
    result = aq.analyse(aq.Pairs(np.where(first, early, late), np.where(first, late, early), covariates=kinds))
    pearson = stats.chi2_contingency([[30, 20], [18, 32]], correction=False).pvalue
    assert result.interactions == {"type": pytest.approx(pearson, rel=0.1)}
    assert result["hazard-ratio"].compatible
    for text in (result.summary(), methods.results(result, Words(result))):
        assert f"p = {result.interactions['type']:.2g} for type" in " ".join(text.split())


def test_the_paragraphs_give_the_rule_for_ties_and_the_confidence_set(diabetic):
    assert "Ties counted half" in methods.paragraph(diabetic, Words(diabetic))
    untied = aq.analyse(aq.simulate("additive", effect=2, n=500, rng=0))
    assert "If times are exponential" in methods.results(untied, Words(untied))
    assert "Ties" not in methods.paragraph(untied, Words(untied))


def test_an_end_of_the_range_is_not_rounded_onto_a_model_that_it_leaves_out():
    assert sentences.lam(SimpleNamespace(lam=0.76, lam_interval=(0.555, 0.996))) == "λ = 0.760 (range 0.555 to 0.996)"
    assert sentences.lam(SimpleNamespace(lam=0.76, lam_interval=(0.52, 1.004))) == "λ = 0.76 (range 0.52 to 1.00)"
