"""`analyse_many`: several endpoints, subgroups or assays, each with an analysis of its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

from scipy import special

from adequacy.analysis.run import Analysis, analyse
from adequacy.confidence_sets.sets import Options, Plan
from adequacy.errors import InputError, require_choice, require_level
from adequacy.models import Models
from adequacy.models.draws import as_seed
from adequacy.numerics.parallel import spread
from adequacy.pairs import Pairs
from adequacy.results import FrozenDict, Result


@dataclass(frozen=True)
class Tally:
    """Of the outcomes for which a model was `checked`, how many exclude it.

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
    """`results` has an `Analysis` for each label, and `errors` the message for each that could not be analysed."""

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

    @property
    def tallies(self) -> tuple[Tally, ...]:
        parts: dict[str, list[Any]] = {}
        for result in self.results.values():
            for part in (part for found in result.sets for part in found if part.best):
                parts.setdefault(part.name, []).append(part)
        alpha, tallies = 1 - self.confidence_level, []
        for name, listed in parts.items():
            model, n = listed[0].model, len(listed)
            limit = next(k for k in range(n + 1) if special.bdtr(k, n, alpha) >= 1 - alpha - 1e-12)
            excluded = sum(not part.compatible for part in listed)
            tallies.append(Tally(name, model.contrast_name, model.distribution_free, n, excluded, alpha * n, limit))
        return tuple(tallies)

    @property
    def most_often(self) -> tuple[Tally, ...]:
        """The models that fit the most outcomes, among those that assume least."""
        tallies = self.tallies
        tallies = tuple(tally for tally in tallies if tally.distribution_free) or tallies
        return tuple(tally for tally in tallies if tally.compatible == max(other.compatible for other in tallies))

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each outcome and model, and one for each outcome that failed."""
        return self._report.records.to_frame(self)

    def to_csv(self) -> str:
        """The same rows as CSV. A label that a spreadsheet would take for a formula starts with an apostrophe."""
        return self._report.records.to_csv(self)

    def plot(self, ax: Any = None) -> Any:
        """How often each model is excluded, beside what chance alone would do."""
        return self._report.plots.many(self, ax=ax)


def analyse_many(
    outcomes: Mapping[Any, Pairs | InputError],
    *,
    confidence_level: float = 0.95,
    models: Models = None,
    **options: Unpack[Options],
) -> Analyses:
    """`analyse` for each entry, on `n_jobs` workers. Every entry gets the same seed, and so its own usual result."""
    if not isinstance(outcomes, Mapping) or not outcomes:
        raise InputError("Give a mapping with at least one entry, from each label to its Pairs.")
    labels, confidence_level = tuple(map(str, outcomes)), require_level(confidence_level)
    if len(set(labels)) < len(labels):
        raise InputError("Two labels are the same as text. Give each outcome its own.")
    # A bad option is no outcome's fault, so it stops the run at once.
    chosen = None if models is None else Plan.require(models, options)[1]
    Plan.require(chosen, options)
    n_jobs, options["rng"], options["n_jobs"] = options.get("n_jobs"), as_seed(options.get("rng")), 1
    task = partial(_attempt, confidence_level, chosen, options)
    found = dict(zip(labels, spread(task, list(outcomes.values()), n_jobs, "outcomes"), strict=True))
    errors = {label: result for label, result in found.items() if isinstance(result, str)}
    results = {label: result for label, result in found.items() if not isinstance(result, str)}
    return Analyses(labels, FrozenDict(results), FrozenDict(errors), confidence_level)


def _attempt(confidence_level: float, models: Models, options: Options, pairs: Pairs | InputError) -> Analysis | str:
    if isinstance(pairs, InputError):
        return str(pairs)
    try:
        result = analyse(pairs, confidence_level=confidence_level, models=models, **options)
    except InputError as error:
        return str(error)
    result.confidence_set.sample.forget()
    return result
