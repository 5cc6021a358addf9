"""The methods of checking a model, and the choice of one for each model."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from adequacy.confidence_sets.any_shape import AnyShape
from adequacy.confidence_sets.conditional import ConditionalTest
from adequacy.confidence_sets.inverting import Test
from adequacy.confidence_sets.likelihood import LikelihoodTest
from adequacy.confidence_sets.plan import Plan
from adequacy.confidence_sets.root import RootTest
from adequacy.errors import require_choice
from adequacy.family.surface import mixture_obstacle
from adequacy.models import Model
from adequacy.models.times import FamilyModel
from adequacy.sufficiency.assessor import Projection

# The exact search over a free shape costs some forty searches at a stated one. This bounds pairs times draws.
_FREE_SHAPE_WORK = 1000
_DESIGNS = {"sets": "sets larger than pairs", "entry": "delayed entry", "exposure": "exposure"}
_FIRST_FAILURES = "Given who is at risk, censoring says nothing about which arm fails next."


@dataclass(frozen=True)
class Method:
    """`description` completes "the model was checked ...". Only an `exact` method's checks can be exact."""

    name: str
    description: str
    assumptions: str
    exact = False

    def obstacle(self, plan: Plan, model: Model) -> str | None:
        """Why it cannot take these data, if so."""
        return None

    def suits(self, plan: Plan) -> bool:
        """Whether "auto" should choose it, if a later one would do."""
        return True

    def describe(self, model: Model) -> str:
        return self.description

    def test(self, plan: Plan, model: Model) -> Test:
        return RootTest(plan.problem, model, self.name)


class _Conditional(Method):
    exact = True

    def obstacle(self, plan: Plan, model: Model) -> str | None:
        pairs = plan.sample.pairs
        recording = plan.sample.recording
        if pairs.censored:
            return "censored times have no exact residuals"
        if lacking := sorted(pairs.design - set(model.takes)):
            return f"the model's residuals do not allow for {_DESIGNS[lacking[0]]}"
        if recording.grid and recording.coarse:
            return f"times recorded in steps of {recording.grid.step:.3g} are too coarse for it at {len(pairs):,} pairs"
        return None

    def suits(self, plan: Plan) -> bool:
        sample = plan.sample
        work = len(sample.pairs) * len(sample.recording.roundings) * (4 if sample.rounded else 1)
        return self.name != "ks" and not (sample.free and work > _FREE_SHAPE_WORK)

    def describe(self, model: Model) -> str:
        battery = model.battery or Projection
        shares = {} if self.name == "ks" else battery.shares
        tests = [getattr(battery, "names", {}).get(name, name) for name in shares]
        if sum(shares.values()) < 0.999:
            tests.append("the Kolmogorov-Smirnov test")
        return f"{self.description} ({'; '.join(tests)})"

    def test(self, plan: Plan, model: Model) -> Test:
        sample = plan.sample
        at = partial(ConditionalTest, sample, model, self.name, plan.n_jobs)
        return AnyShape(sample, at) if sample.free else at(sample.stated_shape)


class _Balance(Method):
    def obstacle(self, plan: Plan, model: Model) -> str | None:
        clocks = plan.problem.exponential.clocks
        # A window of Simpson's rule spans two cells, and a censored member may miss the last.
        if clocks.grid and np.max(clocks.stop - clocks.start) < 2:
            return f"times recorded in steps of {clocks.grid.step:.3g} take too few values to show their law"
        return None


class _Likelihood(Method):
    def obstacle(self, plan: Plan, model: Model) -> str | None:
        return mixture_obstacle(plan.sample)

    def suits(self, plan: Plan) -> bool:
        return False

    def test(self, plan: Plan, model: Model) -> Test:
        assert isinstance(model, FamilyModel)
        return LikelihoodTest(plan, model, self.name)


_SUFFICIENT = "conditionally on a statistic sufficient for the pair effects"
_ANY_EFFECTS = "Nothing is assumed about the pair effects."
_LISTED = (
    _Conditional("conditional", _SUFFICIENT, _ANY_EFFECTS),
    _Conditional("ks", _SUFFICIENT, _ANY_EFFECTS),
    _Balance(
        "balance",
        "by balances of the arms' weighted events and time at risk, which have mean zero in every pair, with "
        "z-tests for the effect, scale, shape and baseline and, where it exists, the censored Kolmogorov-Smirnov test",
        "Censoring is independent of the times given the pair; it may depend on the pair effect and on the arm.",
    ),
    _Likelihood(
        "likelihood",
        "by likelihood ratios with a nonparametric distribution of pair effects (Kiefer and Wolfowitz 1956), "
        "calibrated by a parametric bootstrap",
        "Pair effects are independent draws from one distribution, and censoring is unrelated to them.",
    ),
    Method("log-rank", "by the stratified Cox model's weighted scores", _FIRST_FAILURES),
    Method("lin-ying", "by Lin and Ying's (1994) scores within sets", _FIRST_FAILURES),
    Method("sign", "by weighted log-rank scores of the rescaled times", _FIRST_FAILURES),
    Method("symmetry", "by self-normalised sums of the bounded differences", _ANY_EFFECTS),
    Method(
        "thinning", "by the arms' difference against the set's level, with the counting noise removed", _ANY_EFFECTS
    ),
    Method("hypergeometric", "conditionally on each set's number of positives", _ANY_EFFECTS),
    Method("means", "by weighted balances of the arms' means", _ANY_EFFECTS),
)
METHODS = {method.name: method for method in _LISTED}


def choose(plan: Plan, model: Model, name: str) -> Method | str:
    """The method named, or for "auto" the model's first that suits the data; or else why there is none."""
    if obstacle := plan.obstacle(model):
        return obstacle
    if name not in ("auto", *model.methods):
        return f"the method {name!r} is not one of its own ({', '.join(model.methods)})"
    listed = [METHODS[require_choice(own, METHODS, "method")] for own in model.methods]
    wanted = [method for method in listed if method.suits(plan)] if name == "auto" else [METHODS[name]]
    for method in wanted:
        if not method.obstacle(plan, model):
            return method
    # The likelihood's bootstrap is slow, so it is neither chosen nor advised unasked.
    other = next((m for m in listed if m.name != "likelihood" and not m.obstacle(plan, model)), None)
    if other and name == "auto":
        return other
    refused = wanted[-1] if wanted else listed[0]
    advice = f"; use method={other.name!r} or 'auto'" if other else ""
    return f"the method {refused.name!r} cannot be used, because {refused.obstacle(plan, model)}{advice}"
