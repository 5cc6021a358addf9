"""Running a study's samples, and scoring one model on one of them."""

import os
import zlib
from functools import partial

import numpy as np

import adequacy as aq
from adequacy.models import BUILT_IN, KINDS
from adequacy.numerics.parallel import replicate
from tests.generators import DAYS, EFFECTS

# Below 1, a quick look with fewer samples than the text of a study states.
SCALE = float(os.environ.get("SCALE", 1))


def runs(task, count, *settings, seed=None):
    """`task(*settings, rng)` many times, seeded by its name and settings, as an array of floats."""
    name = getattr(task, "__name__", "")
    seed = zlib.crc32(repr((name, settings) if seed is None else seed).encode())
    return np.array(replicate(partial(task, *settings), max(round(count * SCALE), 2), [seed], -1, name), float)


def percent(outcomes, digits=1):
    outcomes = np.asarray(outcomes, float)
    return "–" if np.isnan(outcomes).all() else f"{100 * np.nanmean(outcomes):.{digits}f}"


def by_model(outcomes, digits=1):
    """One percentage for each model, from an array with a row for each."""
    return " / ".join(percent(row, digits) for row in outcomes)


def rivals(model):
    model = BUILT_IN[model]
    kind = KINDS[model.kind]
    return [
        other.name
        for other in (kind.distribution_free if model.distribution_free else kind.models)
        if other is not model
    ]


def score(make, model, n, settings, options, powered, rng):
    """Whether the set holds the truth, whether the interval does, and for a share `powered` of the samples, the
    share of rivals excluded. An estimate that cannot be made covers nothing wrongly, and is left out.
    """
    settings = dict(settings)
    unit = settings.pop("unit", 1)  # what recording multiplies the times by
    pairs, effect = make(model, n, rng, **settings), settings.get("effect", EFFECTS[model])
    if model == "hazard-difference" and settings.get("jitter"):
        effect /= DAYS
    if model != "multiplicative" and options.get("shape") == "free":
        options = options | {"reference_time": 1.0}
    effect *= unit ** -(BUILT_IN[model].lam or 0)
    covered = aq.check(pairs, model, effect=effect, **options).pvalue > 0.05
    try:
        likelihood = {"likelihood": "balance"} if options.get("method") == "balance" else {}
        low, high = aq.fit(pairs, model, **likelihood, **{k: v for k, v in options.items() if k != "method"}).interval
        within = low <= effect <= high
    except aq.InputError:
        within = np.nan
    power = np.nan
    if rng.random() < powered:
        others = [name for name in rivals(model) if not BUILT_IN[name].obstacle(pairs)]
        power = np.mean([name not in aq.confidence_set(pairs, models=name, **options) for name in others] or np.nan)
    return covered, within, power


def table(make, models, n, count, label, *, powered=0.15, options=None, **settings):
    """The scores of each model, with shape (models, samples, 3)."""
    task = partial(score, make)
    return np.array(
        [runs(task, count, model, n, settings, options or {}, powered, seed=(label, model, n)) for model in models]
    )


def cells(found):
    return {"set": by_model(found[..., 0]), "interval": by_model(found[..., 1]), "power": by_model(found[..., 2], 0)}
