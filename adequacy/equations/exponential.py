"""Exponential times under any censoring (methods.md, "The balance").

Each model is a linear relation among 1, a, b and ab, so a balance of the arms' N and E has mean zero.
"""

import math
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from adequacy.equations.base import Equations, Terms, centred, differentiate
from adequacy.equations.clocks import DECAYS, Clocks
from adequacy.equations.newton import by_newton
from adequacy.equations.working import Weights, WorkingModel, lift
from adequacy.models.questions import Question, covariate_questions
from adequacy.models.sample import Sample
from adequacy.models.shapes import log_shape_bounds, starting_shape
from adequacy.models.times import MODELS, FamilyModel
from adequacy.results import Array

_PILOT_SETS = 5000
_FEW_SETS = 30
_CHUNK = 2**14


def _questions(sample: Sample) -> list[Question]:
    scale = Question.trend("scale", "scale", 0.4 if sample.free else 0.55, "the pair's risk")
    hazard = "each pair's hazard, beyond what the model allows,"
    shape = Question("shape", "law", 0.08, f"{hazard} rises with time", f"{hazard} falls with time")
    midway = (f"the hazards {verb} midway through follow-up" for verb in ("dip", "peak"))
    baseline = Question("baseline", "law", 0.35 if sample.free else 0.07, *midway)
    own = [scale, baseline] if sample.free else [scale, shape, baseline]
    return own + covariate_questions(sample.pairs, 0.15)


class Balance(Equations):
    """The parameters are θ, in the working model's unit of time, and the log of a free shape over that model's."""

    effect_share = 0.1

    def __init__(
        self, exponential: Exponential, model: FamilyModel, weights: Weights, theta: float, reading: int
    ) -> None:
        sample = exponential.sample
        self._exponential = exponential
        self._model = model
        self._weights = weights
        self._reading = reading
        self.shape = exponential.working.shape
        self.questions = exponential.questions
        self.start = np.array([theta, 0.0][: 1 + sample.free])
        self.unit = exponential.time_unit**-model.lam
        self.linear = bool(model.lam) and not sample.free
        # A difference of means rests on the sets with events in both arms.
        self.sparse = model.lam < 0 and exponential.both_failed < _FEW_SETS
        self.limit = 1e12 if model.lam else 30.0
        # The effect, the shape if it is a parameter, and then the questions.
        self._balances = weights.balances[:, [0, 2, 1, 3] if sample.free else slice(None)]

    def shape_at(self, parameters: Array) -> float:
        if parameters.size == 1:
            return self.shape
        return math.exp(np.clip(math.log(self.shape) + parameters[1], *self._exponential.shape_bounds))

    def _coefficients(self, parameters: Array, rows: int) -> Array:
        """Each sum's coefficients on the products, with shape (rows, treated features, control features)."""
        sample = self._exponential.sample
        theta = float(parameters[0])
        if sample.free and self._model.lam:  # θ refers to the reference time, whatever the shape
            relative = sample.typical_time / (sample.reference_time or 1.0)
            theta *= relative ** ((self.shape_at(parameters) - self.shape) * self._model.lam)
        coefficients = lift(self._model.relation(min(max(theta, -self.limit), self.limit))) @ self._balances[:, :rows]
        return coefficients.T.reshape(-1, 2 * DECAYS.size, 2 * DECAYS.size)

    def _contributions(self, rows: int, columns: Array, parameters: Array) -> Array:
        """Each set's first `rows` balances, and then the effect's times each of the covariates' `columns`."""
        features = self._exponential.features(self.shape_at(parameters), self._reading)
        coefficients = self._coefficients(parameters, rows)
        chunks = (features[..., start : start + _CHUNK] for start in range(0, features.shape[-1], _CHUNK))
        own = np.hstack([np.einsum("rfs,fs->rs", coefficients @ chunk[:, 1], chunk[:, 0]) for chunk in chunks])
        return np.vstack([own, columns * own[0]])

    def terms(self, parameters: Array, asked: int) -> Terms:
        rows = min(parameters.size + asked, 4)
        columns = self._exponential.covariates[: parameters.size + asked - rows]
        contributions = partial(self._contributions, rows, columns)
        values = contributions(parameters)
        slopes = differentiate(contributions, parameters, values)
        return Terms(values, slopes, expected=partial(self._covariance, parameters.copy(), rows, columns))

    def _covariance(self, parameters: Array, rows: int, columns: Array) -> Array:
        coefficients = self._coefficients(parameters, rows).reshape(rows, -1)
        moments = self._weights.moments
        if self.sparse:  # the working model's moments are then those at this effect, not at the first guess
            moments = self._exponential.working.weights(self._model, float(parameters[0])).moments
        own = coefficients @ moments @ coefficients.T
        covariance = np.diag(np.r_[np.zeros(rows), np.vecdot(columns, columns) * own[0, 0]])
        covariance[:rows, :rows] = own * self._exponential.working.n_sets
        return covariance


class Exponential:
    """What the three models' balances share."""

    def __init__(self, sample: Sample, shape: float | None = None) -> None:
        self.sample = sample
        self.clocks = Clocks(sample)
        self.questions = _questions(sample)
        self._shape = shape
        self._readings = self.clocks.readings(sample.shape)
        self._features: dict[tuple[float, int], Array] = {}

    @cached_property
    def shape_bounds(self) -> tuple[float, float]:
        return log_shape_bounds(self.sample.pairs)

    @cached_property
    def both_failed(self) -> int:
        return int(self.sample.pairs.members.total(self.clocks.events).all(axis=0).sum())

    @cached_property
    def working(self) -> WorkingModel:
        shape = self._shape or (self._pilot_shape() if self.sample.free else self.sample.stated_shape)
        return WorkingModel(self.clocks, shape)

    @property
    def time_unit(self) -> float:
        """The working model's, in the data's own."""
        return self.working.unit * self.sample.powered(self.sample.typical_time, self.working.shape)

    def _pilot_shape(self) -> float:
        """The multiplicative model's, on a few sets. The weights are best near the shape that they are made for."""
        sample = self.sample
        if len(sample.pairs) > 2 * _PILOT_SETS:
            order = np.argsort(sample.pairs.members.set_total(sample.pairs.members.values))
            sample = sample.take(order[np.linspace(0, order.size - 1, _PILOT_SETS).astype(int)])
        shape = starting_shape(sample.pairs)
        for _ in range(2):
            balance = Exponential(sample, shape).at(MODELS[0])[0]
            if (root := by_newton(balance, balance.start)) is None:
                break
            shape = min(max(balance.shape_at(root), shape / 2), 2 * shape)
        return shape

    @cached_property
    def covariates(self) -> Array:
        """Centred over the sets that count, and zero for the rest."""
        used = self.sample.pairs.members.total(self.clocks.running).min(axis=0) > 0
        return centred(self.sample.columns, used) * used

    def features(self, shape: float, reading: int) -> Array:
        """Those of the last few shapes are kept."""
        if (shape, reading) not in self._features:
            if len(self._features) > (1 if self.sample.free else 2):
                del self._features[next(iter(self._features))]
            self._features[shape, reading] = self.clocks.features(shape, self.working.unit, *self._readings[reading])
        return self._features[shape, reading]

    @cached_property
    def diagonal(self) -> Array:
        """At each decay, the totals of N_T·N_C, N_T·E_C, E_T·N_C and E_T·E_C."""
        features = self.features(self.working.shape, 0)
        totals = (features[:, 0] @ features[:, 1].T).reshape(2, DECAYS.size, 2, DECAYS.size)
        return totals.diagonal(axis1=1, axis2=3).reshape(4, -1).T

    def _pilot(self, model: FamilyModel) -> float:
        """The root of one balance: slow weights suit a difference of rates, and fast ones a difference of means."""
        both, treated, control, neither = self.diagonal[round(1 - model.lam)]
        if model.lam == 0:
            return math.log((treated + 0.5) / (control + 0.5)) / 2  # weights for an extreme effect are poor at others
        return (treated - control) / 2 / ((neither if model.lam > 0 else both) + 0.05)

    def at(self, model: FamilyModel, decay: int | None = None) -> list[Balance]:
        """With the working model's weights, or with one decay in both arms."""
        theta = self._pilot(model)
        weights = self.working.weights(model, theta)
        if decay is not None:
            weights = replace(weights, balances=np.eye(DECAYS.size**2)[:, [decay * (DECAYS.size + 1)] * 4])
        return [Balance(self, model, weights, theta, reading) for reading in range(len(self._readings))]

    def by_level(self, model: FamilyModel) -> dict[float, list[Balance]]:
        """One balance at each decay, by the mean rate under its weights. A faster decay favours riskier pairs."""
        return {
            (treated + control) / (2 * neither * self.time_unit): self.at(model, decay)
            for decay, (_, treated, control, neither) in enumerate(self.diagonal)
            if neither > 0 and treated + control > 0
        }
