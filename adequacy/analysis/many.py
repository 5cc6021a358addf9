"""`analyse_many`: several endpoints, subgroups or assays, each with an analysis of its own."""

import os
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Unpack

import numpy as np
lazy from matplotlib.axes import Axes
lazy from pandas import DataFrame
lazy from scipy.stats import binom, false_discovery_control

from adequacy.analysis.run import Analysis, analyse
from adequacy.analysis.setting import parts
from adequacy.confidence_sets.sets import ModelSet, Options, require_options
from adequacy.errors import InputError, require_choice, require_level
from adequacy.models import Models
from adequacy.models.draws import as_seed
from adequacy.numerics.parallel import spread
from adequacy.pairs import Pairs
from adequacy.results import Result
lazy from adequacy import report


@dataclass(frozen=True)
class Tally:
    """Of the outcomes for which a model could be `checked`, how many exclude it.

    If it held for all of them, at most `by_chance` would be expected to, and seldom more than `chance_limit`
    (its one-sided limit at the confidence level, if the outcomes are independent).
    """

    model: str
    contrast_name: str
    distribution_free: bool
    checked: int
    excluded: int
    by_chance: float
    chance_limit: int

    @property
    def compatible(self) -> int:
        return self.checked - self.excluded


@dataclass(frozen=True, eq=False, repr=False)
class Analyses(Result):
    """What `analyse_many` found. Index it by a label for that outcome's `Analysis`.

    Attributes
    ----------
    results : mapping of Analysis
    errors : mapping of str
        The message for each outcome that could not be analysed.
    fdr : mapping of float
        Each p-value for no effect, adjusted for their number by Benjamini and Hochberg's rule.
    discoveries : tuple of str
        The outcomes whose adjusted p-value is at most α.
    tallies, most_often : tuple
        How often each model is `excluded`, beside what chance would do; and the models that fit most often.

    Examples
    --------
    >>> import adequacy as aq
    >>> assays = {effect: aq.simulate("ratio", effect=effect, n=40, rng=1) for effect in (1.0, 1.3)}
    >>> aq.analyse_many(assays, kind="measurements").discoveries
    ('1.3',)
    """

    labels: tuple[str, ...]
    results: Mapping[str, Analysis]
    errors: Mapping[str, str]
    confidence_level: float

    def __getitem__(self, label: str) -> Analysis:
        if label in self.errors:
            raise InputError(f"{label!r} could not be analysed. {self.errors[label]}")
        return self.results[label if label in self.results else require_choice(label, self.labels[:20], "label")]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @cached_property
    def fdr(self) -> Mapping[str, float]:
        pvalues = [result.no_effect_pvalue for result in self.results.values()]
        return frozendict(zip(self.results, np.ravel(false_discovery_control(pvalues)).tolist(), strict=True))

    @property
    def discoveries(self) -> tuple[str, ...]:
        return tuple(label for label, adjusted in self.fdr.items() if adjusted <= 1 - self.confidence_level)

    @cached_property
    def tallies(self) -> tuple[Tally, ...]:
        checked: dict[str, list[ModelSet]] = {}
        for result in self.results.values():
            for part in parts(result):
                if part.testable:
                    checked.setdefault(part.name, []).append(part)
        alpha = 1 - self.confidence_level
        tallies = []
        for name, listed in checked.items():
            model = listed[0].model
            n = len(listed)
            limit = int(binom.isf(alpha + 1e-12, n, alpha))
            excluded = sum(not part.compatible for part in listed)
            tallies.append(Tally(name, model.contrast_name, not model.has_law, n, excluded, alpha * n, limit))
        return tuple(tallies)

    @property
    def most_often(self) -> tuple[Tally, ...]:
        """The models that fit the most outcomes, among those that assume least."""
        tallies = [tally for tally in self.tallies if tally.distribution_free] or self.tallies
        return tuple(tally for tally in tallies if tally.compatible == max(other.compatible for other in tallies))

    def to_frame(self) -> DataFrame:
        """A pandas data frame with one row for each outcome and model, and one for each outcome that failed."""
        return report.records.to_frame(self)

    def to_csv(self) -> str:
        """The same rows as CSV. A label that a spreadsheet would take for a formula starts with an apostrophe."""
        return report.records.to_csv(self)

    def plot(self, ax: Axes | None = None) -> Axes:
        """How often each model is excluded, beside what chance alone would do."""
        return report.plots.many(self, ax=ax)

    def to_html(self, path: str | os.PathLike[str] | None = None, *, command: str | None = None) -> str:
        """The self-contained report, also written to `path` if given."""
        return report.html.many_page(self, path, command)


def analyse_many(
    outcomes: Mapping[Hashable, Pairs | InputError],
    *,
    confidence_level: float = 0.95,
    models: Models = None,
    **options: Unpack[Options],
) -> Analyses:
    """`analyse` for each of several outcomes. Every one gets the same seed, and so its own usual result.

    Parameters
    ----------
    outcomes : mapping of Pairs
        By label, as `read_many` gives them. One that cannot be analysed is listed in `errors`, and the rest go on.
    confidence_level, models, **options
        As for `analyse`. The outcomes are spread over `n_jobs` workers.

    Returns
    -------
    Analyses

    Examples
    --------
    >>> import adequacy as aq
    >>> assays = {i: aq.simulate("lognormal", effect=1.3, n=40, rng=i) for i in range(10)}
    >>> [tally.model for tally in aq.analyse_many(assays, kind="measurements").most_often]
    ['ratio']
    """
    if not isinstance(outcomes, Mapping) or not outcomes:
        raise InputError("Give a mapping with at least one entry, from each label to its Pairs.")
    labels = tuple(map(str, outcomes))
    confidence_level = require_level(confidence_level)
    if len(set(labels)) < len(labels):
        raise InputError("Two labels are the same as text. Give each outcome its own.")
    # A bad option is no outcome's fault, so it stops the run at once.
    chosen = require_options(models, options)[1]
    n_jobs = options.get("n_jobs")
    options |= {"rng": as_seed(options.get("rng")), "n_jobs": 1}
    task = partial(_attempt, confidence_level, None if models is None else chosen, options, n_jobs not in (None, 1))
    found = dict(zip(labels, spread(task, list(outcomes.values()), n_jobs, "outcomes"), strict=True))
    errors = {label: result for label, result in found.items() if isinstance(result, str)}
    results = {label: result for label, result in found.items() if not isinstance(result, str)}
    return Analyses(labels, frozendict(results), frozendict(errors), confidence_level)


def _attempt(
    confidence_level: float, models: Models, options: Options, eager: bool, pairs: Pairs | InputError
) -> Analysis | str:
    """Workers are `eager` to find the scale, which would otherwise wait for its first use and have one core."""
    if isinstance(pairs, InputError):
        return str(pairs)
    try:
        result = analyse(pairs, confidence_level=confidence_level, models=models, **options)
        if eager:
            _ = result.scale
    except InputError as error:
        return str(error)
    result.plan.problem.forget()
    return result
