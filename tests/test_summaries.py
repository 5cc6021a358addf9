"""No two statements of a summary contradict each other, and its advice leads somewhere."""

import io
import json
import os
import re
import sys

import numpy as np
import pytest

import adequacy as aq
from adequacy.analysis import truths
from adequacy.models import BUILT_IN
from tests import generators as g

# The whole sweep of 300 takes a few minutes; set SUMMARIES=300 for it.
SIMULATED = int(os.environ.get("SUMMARIES", 60))


def varied(seed):
    """A small study of any kind, with or without an effect, that may break the law of its models."""
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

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
    assert record["verdict"] in text
    assert all(note in text for note in record["notes"])
    assert not re.search(r"\bnan\b|[ψΔφ]|p = 0\b(?!\.)", text)

    def explained(name, words):
        return any(words in note and re.search(rf"(?<![\w-]){name}(?![\w-])", note) for note in record["notes"])

    some_effect = '"No effect" is excluded' in text
    assert some_effect == (result.no_effect_pvalue <= alpha)
    for name, part in parts.items():
        row = next(line for line in lines if line.startswith(name + "  "))
        assert part.compatible == (part.pvalue > alpha) == ("excluded" not in row)
        if not part.compatible:
            assert " to " not in row
            assert '"No effect" is not excluded' not in text or not part.model.distribution_free
            continue
        if fit := result.fits.get(name):
            assert fit.interval[0] <= fit.effect <= fit.interval[1]
            covers = fit.interval[0] <= part.model.no_effect <= fit.interval[1]
            assert (covers == some_effect) == explained(name, "The interval for")
            assert (fit.effect not in part) == explained(name, "is not among")
        assert ((part.model.no_effect in part) == some_effect) == explained(name, "The compatible effects of")
        if (wider := parts.get(part.model.without_law)) and not wider.compatible:
            assert explained(name, "with doubt") or explained(name, "passed only because")
    if result.family:
        low, high = result.family.lam_interval
        for name, part in parts.items():
            if part.model.lam is not None and part.compatible:
                assert low <= part.model.lam <= high
            elif part.model.lam is not None and result.family.identified and low <= part.model.lam <= high:
                assert explained(name, "a different test excludes")
    assert not (result.family and "says nothing about the scale" in text)
    assert ("No model that was checked" in text) == (not result.findings.leading)
    for kind in re.findall(r"\(--kind (\w+)\)", text):
        assert aq.confidence_set(result.pairs, kind=kind).candidates
    if "--plan" in text:
        assert truths.fitted(result).draw(n=30, rng=np.random.default_rng(0)).members.n_sets == 30


@pytest.mark.parametrize("name", aq.datasets.EXAMPLES)
def test_each_bundled_summary_is_consistent_and_fits_a_screen(name):
    result = aq.analyse(aq.datasets.load(name), kind=aq.datasets.EXAMPLES[name].kind)
    assert_consistent(result)
    lines = result.summary().split("\n")
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 100


@pytest.mark.parametrize("seed", range(SIMULATED))
def test_varied_summaries_are_consistent(seed):
    assert_consistent(varied(seed))


def test_a_mean_beyond_follow_up_is_flagged(diabetic):
    assert "rests on extrapolation" in diabetic.summary()
    assert "extrapolation" not in aq.analyse(aq.datasets.load("coal")).summary()


def test_printing_on_a_windows_console(diabetic, monkeypatch):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    print(diabetic, diabetic.fits["additive"], flush=True)
    assert b"constant at lambda =" in console.buffer.getvalue()
