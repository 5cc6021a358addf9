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


def seeded(task, settings, count, again):
    """`runs` in the form that `settled` takes."""
    return runs(task, count, *settings, seed=(task.__name__, settings, again))


def percent(outcomes, digits=1):
    outcomes = np.asarray(outcomes, float)
    return "–" if np.isnan(outcomes).all() else f"{100 * np.nanmean(outcomes):.{digits}f}"


def by_model(outcomes, digits=1):
    """One percentage for each model, from an array with a row for each."""
    return " / ".join(percent(row, digits) for row in outcomes)


def rivals(model):
    model = BUILT_IN[model]
    kind = KINDS[model.kind]
    return [other.name for other in (kind.models if model.has_law else kind.without_law) if other is not model]


def score(make, model, n, settings, options, powered, rng):
    """Whether the set holds the truth, whether the interval does, and for a share `powered` of the samples, the
    share of rivals excluded. A model that steps aside covers nothing wrongly, and is left out.
    """
    settings = dict(settings)
    unit = settings.pop("unit", 1)  # what recording multiplies the times by
    pairs, effect = make(model, n, rng, **settings), settings.get("effect", EFFECTS[model])
    if model == "hazard-difference" and settings.get("jitter"):
        effect /= DAYS
    if model != "multiplicative" and options.get("shape") == "free":
        options = options | {"reference_time": 1.0}
    effect *= unit ** -(BUILT_IN[model].lam or 0)
    try:
        covered = (model, effect) in aq.confidence_set(pairs, models=model, **options)
    except aq.InputError:
        return np.nan, np.nan, np.nan
    try:
        likelihood = {"likelihood": "balance"} if options.get("method") == "balance" else {}
        low, high = aq.fit(pairs, model, **likelihood, **{k: v for k, v in options.items() if k != "method"}).interval
        within = low <= effect <= high
    except aq.InputError:
        within = np.nan
    power = np.nan
    if rng.random() < powered:
        found = aq.confidence_set(pairs, models=[model, *rivals(model)], **options)
        power = np.mean([not part.compatible for part in found if part.best and part.name != model] or np.nan)
    return covered, within, power


def settled(run, count, columns):
    """`run(count, round)` gives a row for each sample. While any of these columns covers under 93.5%, the samples are
    doubled, up to 32-fold, unless it is short by two simulation errors.
    """
    found = run(count, 0)
    for again in range(1, 6):
        known = np.sum(~np.isnan(found[:, columns]), axis=0)
        shortfall = 0.935 * known - np.nansum(found[:, columns], axis=0)
        if np.all(shortfall <= 0) or (again > 3 and np.any(shortfall > 2 * np.sqrt(0.935 * 0.065 * known))):
            break
        found = np.vstack([found, run(count * 2 ** (again - 1), again)])
    return found


def table(make, models, n, count, label, *, powered=0.15, options=None, **settings):
    """The scores of each model, with shape (models, samples, 3)."""

    def run(model, size, again):
        seed = (label, model, n, again)
        return runs(partial(score, make), size, model, n, settings, options or {}, powered * (not again), seed=seed)

    # With more noise in one arm, the set is not meant to cover.
    judged = [1] if settings.get("unequal") else [0, 1]
    # A few samples are shown only pooled with others.
    found = [settled(partial(run, model), count, judged if count >= 80 else []) for model in models]
    for scores in found:  # so that a cell that was run again gets no more weight when it is pooled
        scores[:count, :2] = [np.nanmean(column) if np.isfinite(column).any() else np.nan for column in scores.T[:2]]
    return np.array([scores[:count] for scores in found])


def cells(found):
    return {"set": by_model(found[..., 0]), "interval": by_model(found[..., 1]), "power": by_model(found[..., 2], 0)}
