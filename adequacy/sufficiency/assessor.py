"""From a model's residuals to a check. Conditioning on S removes the pair effects, so laws are exact."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from adequacy.errors import InputError
from adequacy.models.base import Battery, Model, Residuals
from adequacy.models.checks import Check, Component, ks_component
from adequacy.models.draws import Draws
from adequacy.models.questions import components, covariate_questions, level_counts
from adequacy.models.sample import Sample
from adequacy.numerics import kolmogorov, normal
from adequacy.numerics.inversion import Evaluation
from adequacy.numerics.parallel import over_blocks
from adequacy.numerics.tails import log_chi2_two_sided, log_normal_two_sided
from adequacy.results import TINY, Array, frozen

_NONE = np.empty(0)
_COVARIATE_SHARE = 0.5


def own_share(sample: Sample) -> float:
    """What the covariates leave of α, in the checks that search over the effect."""
    return 1 - _COVARIATE_SHARE if sample.pairs.covariates else 1.0


class Projection:
    """Project the normal scores on two functions of S. Given S, both lengths are χ², at any n."""

    shares = frozendict({"score": 0.6, "spread": 0.2})
    about = frozendict({"score": "scale"})
    names = frozendict(
        {"score": "a score test for a wrong effect or scale", "spread": "a test of the residual variance"}
    )
    exact = True

    def measure(self, model: Model, draws: Draws, effect: float) -> tuple[Array, Residuals]:
        residuals = model.residuals(draws, effect)
        z, first, second = _projected(model, residuals)
        length = _dot(first, first) + TINY
        before = _dot(second, second)
        shared = (_dot(first, second) / length)[:, None] * first
        second = np.subtract(second, shared, out=shared)
        after = _dot(second, second)
        distinct = after > 1e-20 * before  # with all S equal there is one direction only
        found = np.empty((len(z), 4))
        found[:, 0] = _dot(z, first) / np.sqrt(length)
        found[:, 1] = distinct * _dot(z, second) / np.sqrt(after + TINY)
        found[:, 2] = _dot(z, z) - found[:, 0] ** 2 - found[:, 1] ** 2
        found[:, 3] = 1 + distinct
        return found, residuals

    def log_pvalues(self, statistics: Array, n: int) -> dict[str, float]:
        effect, scale, squares, rank = statistics.tolist()
        return {
            "score": -(effect**2 + scale**2) / 2 if round(rank) == 2 else log_normal_two_sided(effect),
            "spread": log_chi2_two_sided(max(squares, 0), n - round(rank)),
        }

    def describe(self, statistics: Array, n: int) -> dict[str, tuple[float, str]]:
        effect, scale, squares, rank = statistics.tolist()
        ratio = max(squares, 0) / (n - round(rank))
        if abs(scale) > abs(effect):
            high, low = ("above", "below") if scale > 0 else ("below", "above")
            score = (
                f"treated outcomes lie {high} the model's prediction in pairs with large outcomes and {low} it in "
                f"pairs with small ones (a trend of {scale:+.1f} standard errors)"
            )
        else:
            side = "above" if effect > 0 else "below"
            score = f"treated outcomes lie {side} the model's prediction (by {abs(effect):.1f} standard errors)"
        spread = (
            f"the two members of a pair differ {'more' if ratio > 1 else 'less'} than the model allows "
            f"(residual variance {ratio:.3g} times that expected)"
        )
        return {"score": (effect**2 + scale**2, score), "spread": (max(squares, 0), spread)}


@dataclass(frozen=True, eq=False)
class Evidence:
    """The battery's statistics, the covariates' z-scores and the KS distances at one effect, pooled over the draws."""

    statistics: Array
    covariates: Array
    above: float
    below: float
    n: int


class Assessor:
    """Checks one model at a stated shape, at any effect. The method "ks" leaves out the battery."""

    def __init__(self, sample: Sample, model: Model, method: str, n_jobs: int | None, shape: float) -> None:
        self.sample = sample
        self.model = model
        self.method = method
        self.n_jobs = n_jobs
        self.shape = shape
        self.battery: Battery | None = None if method == "ks" else model.battery or Projection()
        own = own_share(sample)
        shares = self.battery.shares if self.battery else {}
        self.shares = {name: round(own * share, 9) for name, share in shares.items()}
        self.ks_share = round(own * (1 - sum(shares.values())), 9)
        self.questions = covariate_questions(sample.pairs, _COVARIATE_SHARE)
        self.single_precision = len(sample.pairs) >= normal.SINGLE_FROM

    def draws(self, rounding: str) -> list[Draws]:
        sample = self.sample
        copies = sample.kind.copies(sample.noise, rounding, self.model.needs_noise)
        return [Draws(sample.powered(values, self.shape), sample.noise, rows) for values, rows in copies]

    def evidence(self, blocks: Sequence[Draws], effect: float) -> Evidence:
        """Pool by averaging the statistics and taking all U together."""
        n = len(self.sample.pairs)
        measured = over_blocks(partial(self._measure, effect), blocks, n, self.n_jobs)
        rows, scores, uniform = map(np.concatenate, zip(*measured, strict=True))
        del measured
        statistics = rows.sum(axis=0) / len(rows)
        covariates = scores.mean(axis=0) if self.questions else scores
        if not self.ks_share:
            return Evidence(statistics, covariates, 0.0, 0.0, n)
        distances = kolmogorov.distances(uniform)
        if not math.isfinite(statistics.sum() + sum(distances)):
            raise InputError(f"At effect {effect:g}, {self.model.name!r} gave a U outside [0, 1] or an unusable S.")
        return Evidence(statistics, covariates, *distances, uniform.shape[1])

    def _measure(self, effect: float, draws: Draws) -> tuple[Array, Array, Array]:
        model = self.model
        found, residuals = self.battery.measure(model, draws, effect) if self.battery else (np.zeros((1, 1)), None)
        scores = model.covariate_scores(draws, effect, self.sample.columns) if self.questions else _NONE
        if scores is None:
            residuals = residuals or model.residuals(draws, effect)
            scores = _along(model, residuals, self.sample.columns)
        if not self.ks_share:
            return found, scores, _NONE
        residuals = residuals or model.residuals(draws, effect)
        uniform = _used(residuals, residuals.uniform)
        return found, scores, uniform.astype(np.float32) if self.single_precision else uniform

    def evaluate(self, evidence: Evidence, alpha: float) -> Evaluation:
        """Each component's −log(p/share). The largest passes −log α exactly where the p-value passes α."""
        n = evidence.n
        logs = self.battery.log_pvalues(evidence.statistics, n) if self.battery else {}
        parts = [math.log(self.shares[name]) - log for name, log in logs.items()]
        if self.ks_share:
            at = kolmogorov.rough_log_pvalue(max(evidence.above, evidence.below), n)
            critical = kolmogorov.rough_log_pvalue(kolmogorov.critical_distance(alpha * self.ks_share, n), n)
            parts.append(critical - at - math.log(alpha))
        if self.questions:
            shares = np.array([question.share for question in self.questions]) / level_counts(self.questions)
            parts += (np.log(shares / 2) - special.log_ndtr(-np.abs(evidence.covariates))).tolist()
        z = float(evidence.statistics[0]) if self.battery else 2 * math.sqrt(n) * (evidence.below - evidence.above)
        return Evaluation(max(parts), z, parts)

    def report(self, evidence: Evidence, effect: float, rounding: str) -> Check:
        found = {"ks": ks_component(evidence.above, evidence.below, evidence.n, self.ks_share)} if self.ks_share else {}
        if self.battery:
            logs = self.battery.log_pvalues(evidence.statistics, evidence.n)
            about = getattr(self.battery, "about", {})
            for name, (statistic, departure) in self.battery.describe(evidence.statistics, evidence.n).items():
                pvalue = math.exp(logs[name])
                found[name] = Component(statistic, pvalue, self.shares[name], departure, about.get(name, "law"))
        found |= components(self.questions, evidence.covariates, "the treated outcome, against the model's prediction,")
        exact = not self.sample.rounded and (self.model.battery or Projection).exact
        residuals = partial(self._pooled_residuals, effect, rounding)
        return Check(self.model.name, effect, self.method, exact, found, self.shape, residuals)

    def _pooled_residuals(self, effect: float, rounding: str) -> Residuals:
        parts = [self.model.residuals(draws, effect) for draws in self.draws(rounding)]
        uniform = np.concatenate([part.uniform for part in parts])
        level = np.concatenate([np.broadcast_to(part.level, part.uniform.shape) for part in parts])
        return Residuals(frozen(uniform), frozen(level), used=parts[0].used)


def _used(residuals: Residuals, values: Array) -> Array:
    """The columns of the pairs that carry information."""
    return values if residuals.used is None else values[:, residuals.used]


def _projected(model: Model, residuals: Residuals) -> tuple[Array, Array, Array]:
    """The informative pairs' normal scores, and the directions of a wrong effect and a wrong scale."""
    z = normal.quantiles(residuals.uniform, 1 - residuals.uniform if residuals.upper is None else residuals.upper)
    given = [_used(residuals, direction) for direction in residuals.directions or ()]
    first, second = given or model.directions(_used(residuals, residuals.level))
    return _used(residuals, z), first, second


def _along(model: Model, residuals: Residuals, columns: Array) -> Array:
    """The scores' coordinate along each centred covariate times the effect's direction. Given S, it is normal."""
    z, first, _ = _projected(model, residuals)
    columns = _used(residuals, columns)
    weight = first * first
    signal = z * first
    length = weight.sum(axis=1, keepdims=True) + TINY
    mean = weight @ columns.T / length
    squares = weight @ (columns * columns).T
    variance = squares - length * mean**2
    found = signal @ columns.T - mean * signal.sum(axis=1, keepdims=True)
    return np.where(variance > 1e-10 * squares, found, 0) / np.sqrt(np.abs(variance) + TINY)


def _dot(one: Array, other: Array) -> Array:
    # On long rows BLAS starts threads, which then spin and starve those of `over_blocks`.
    return np.vecdot(one, other) if one.shape[-1] <= 10_000 else np.einsum("...i,...i->...", one, other)
