"""Questions: z-scores that have mean zero under a model, and what each would say if it were large."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adequacy.models.checks import About, Component
from adequacy.pairs import Pairs
from adequacy.results import Array

_OWN_NAMES = {"effect", "scale", "time", "shape", "baseline", "symmetry", "ks", "score", "spread", "fit"}
_OWN_NAMES |= {"t", "trend", "variance", "normality"}


@dataclass(frozen=True)
class Question:
    """`above` and `below` say what a positive and a negative z-score mean. A factor has a question for each level.

    Unless the question is about the law, their subject is the effect.
    """

    name: str
    about: About
    share: float
    above: str
    below: str

    @classmethod
    def trend(cls, name: str, about: About, share: float, along: str) -> Question:
        return cls(name, about, share, f"rises with {along}", f"falls with {along}")


def covariate_columns(pairs: Pairs) -> Array:
    """One standardised row for each numeric covariate, for each two-level factor, and for each level of others."""
    rows = [each.columns[1:] if len(each.levels) == 2 else each.columns for each in pairs.covariates.values()]
    columns = np.concatenate(rows, dtype=float) if rows else np.empty((0, len(pairs)))
    columns -= columns.mean(axis=1, keepdims=True)
    spread = columns.std(axis=1, keepdims=True)
    return columns / np.where(spread > 0, spread, 1)


def covariate_questions(pairs: Pairs, share: float) -> list[Question]:
    """The questions of `covariate_columns`, which divide this share of α between the covariates."""
    found = []
    for name, covariate in pairs.covariates.items():
        own = f"{name} (covariate)" if name in _OWN_NAMES else name
        each = share / len(pairs.covariates)
        for level in covariate.levels[1:] if len(covariate.levels) == 2 else covariate.levels:
            where = f"where {name} is {level}"
            found.append(Question(own, "covariate", each, f"is higher {where}", f"is lower {where}"))
        if not covariate.levels:
            found.append(Question.trend(own, "covariate", each, name))
    return found


def level_counts(questions: Sequence[Question]) -> list[int]:
    """For each question, the number that share its name. Bonferroni's rule joins them."""
    counts = Counter(question.name for question in questions)
    return [counts[question.name] for question in questions]


def components(questions: Sequence[Question], scores: Array, subject: str) -> dict[str, Component]:
    """The component of each name, from its largest z-score. One that could not be asked is NaN, and has no share."""
    found: dict[str, Component] = {}
    for question, count, z in zip(questions, level_counts(questions), scores.tolist(), strict=True):
        found.setdefault(question.name, Component(0, 1, 0, "not testable", question.about))
        if abs(z) >= abs(found[question.name].statistic):
            words = question.above if z > 0 else question.below
            departure = words if question.about == "law" else f"{subject} {words}"
            pvalue = count * math.erfc(abs(z) / math.sqrt(2))
            found[question.name] = Component(
                z, pvalue, question.share, departure if z else "none was seen", question.about
            )
    return found
