"""What the plots call models and arms, and which models get a panel."""

from collections.abc import Callable
from typing import Any

from adequacy.analysis import Analysis
from adequacy.analysis.setting import Found, first_set, parts
from adequacy.confidence_sets import ModelSet
from adequacy.errors import InputError
from adequacy.pairs import Pairs
from adequacy.report import sentences
from adequacy.report.backend import Axes
from adequacy.report.canvas import Panels, Style, line_style, panels, short, write

# The balances at each decay. Their mean rates can be too alike to label an axis.
WEIGHTED = "weight on pairs at high risk"
WEIGHTINGS = ["least", "more", "most"]


def require_analysis(result: object, plot: str) -> None:
    if not isinstance(result, Analysis):
        raise InputError(f"plots.{plot} takes the result of analyse, not {type(result).__name__}.")


def checked(result: Found) -> list[ModelSet]:
    """The confidence set's models that could be checked."""
    return [part for part in first_set(result) if part.best]


def style(result: Found, part: ModelSet, **changes: Any) -> Style:
    return line_style(parts(result).index(part), **changes)


def arms(data: Pairs) -> list[str]:
    """The treated and the control arm's names, each with its column."""
    named = zip(data.origin.arms, data.origin.columns, strict=True)
    return [short(name) if name == column else f"{short(column)}, {short(name)}" for name, column in named]


def flagged(part: ModelSet) -> str:
    return short(part.name) + ("" if part.compatible else " (excluded)")


def heading(part: ModelSet) -> str:
    return f"{short(part.name, 20)}: {sentences.status(part)}"


def per_model(
    draw: Callable[[Axes, ModelSet], None],
    result: Found,
    model: str | None,
    ax: Panels,
    has: Callable[[ModelSet], object] = bool,
    lacking: str = "",
) -> Any:
    """A panel for each model that `has` the plot. Given axes for the others too, it says there what they lack."""
    every = checked(result) if model is None else [result[model]]
    if obstacle := every[0].obstacle:
        raise InputError(f"The model {model!r} cannot apply: {obstacle}.")
    if not (chosen := [part for part in every if has(part)]):
        raise InputError(f"There is no such plot for {', '.join(part.name for part in every)}: {lacking}.")
    axes = panels(ax, len(chosen))
    if len(axes) not in (len(chosen), len(every)):
        raise InputError(f"Give one of the axes for each of {[p.name for p in chosen]}, or choose a model with model=.")
    for one, part in zip(axes, chosen if len(axes) == len(chosen) else every, strict=True):
        if part in chosen:
            draw(one, part)
        else:
            one.set_axis_off()
            write(one, f"{short(part.name)}: no such plot for these data", (0.5, 0.5), ha="center")
    return axes[0] if len(axes) == 1 else axes
