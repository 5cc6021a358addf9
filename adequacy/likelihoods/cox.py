"""Cox's partial likelihood, stratified by set."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from adequacy.equations.hazards import Hazards
from adequacy.equations.patterns import FAR, Odds, Patterns
from adequacy.equations.rows import Rows
from adequacy.numerics.profile import Profile, axis_at

TIES = {
    "range": "Tied events count half for each arm, and the interval spans every share of them that could be true.",
    "efron": "A tied pair counts once for each arm (Efron).",
    "breslow": "A tied pair counts once for each arm (Breslow).",
    "exact": "Tied pairs are left out (the exact conditional rule).",
}
NOTE = "The Cox model stratified by pair, valid for any baseline hazard and follow-up."


def _patterns(rows: Rows) -> Patterns:
    seen = np.flatnonzero(rows.mass)
    return Patterns(rows.each_at_risk[:, seen], rows.events[:, seen])


def likelihood(hazards: Hazards) -> Odds:
    """Under the rule for ties that gives the estimate."""
    ties = hazards.sample.ties
    return (
        Odds(_patterns(hazards.by_censoring[0]), "half") if ties == "range" else Odds(_patterns(hazards.recorded), ties)
    )


def remark(odds: Odds, ties: str) -> tuple[str, bool]:
    """What was done about ties, and whether that leaves the estimate consistent."""
    n1, n0, d1, d0 = odds.patterns.counts
    number = odds.patterns.number
    # Each of the classical rules is biased, by about this many standard errors.
    bias = (number @ (d1 + d0 > 1)) * abs(number @ (d1 * n0 - d0 * n1)) / (number @ (d1 + d0) + 1) ** 1.5
    if ties != "range" and bias > 0.5:
        return f"{NOTE} {TIES[ties]} Biased here by the many ties.", False
    return f"{NOTE} {TIES[ties]}" if odds.patterns.tied else NOTE, True


def partial_profile(hazards: Hazards) -> Profile:
    """In log ψ, half the log hazard ratio.

    Counting every order of tied events alike understates a ratio, and conditioning on their number overstates it.
    """
    sample = hazards.sample
    first = likelihood(hazards)
    readings = [first]
    if sample.ties == "range" and (first.patterns.tied or len(hazards.by_censoring) > 1):
        readings += [Odds(_patterns(rows), rule) for rows in hazards.by_censoring for rule in ("half", "exact")]
    theta, se = first.peak
    note, consistent = remark(first, sample.ties)
    return Profile(
        partial(_least_drop, readings),
        axis_at(theta / 2, se / 2, FAR / 2),
        first.top,
        se / 2,
        note,
        consistent,
        shape=sample.stated_shape,
        theta=theta / 2 if abs(theta) < FAR else theta * math.inf,
    )


def _least_drop(readings: Sequence[Odds], log_psi: float) -> float:
    peaks = [odds.peak[0] for odds in readings]
    if min(peaks) <= 2 * log_psi <= max(peaks):
        return 0.0
    return min(2 * (odds.top - odds.loglik(2 * log_psi)) for odds in readings)
