"""The options that say what to read, and reading it. Nothing heavy is imported until then."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable
from itertools import chain
from typing import Any

import adequacy as aq
from adequacy.errors import InputError

_OPTIONS = {
    "input": {
        "treated": "the treated column (default: treated); with --arm, the treated arm's label",
        "control": "the control column (default: control); with --arm, the control arm's label, if there are several",
        "pair": "the column of pair or set ids",
        "covariates": "a column, such as age, across which to compare the effect; can be repeated",
        "adjust": "a column to adjust for within sets (with one row per pair: NAME=TREATED,CONTROL); can be repeated",
        "member": "the column of people's ids, where one is in several sets or has several rows; or none",
        "cluster": "the column of clusters, such as centres, within which sets are dependent",
        "frequency": "the column with the number of pairs that each row stands for",
        "case_control": "the arms are cases and controls (default: if the treated arm is called case)",
        "time_unit": "seconds, minutes, hours, days, weeks, months or years, for rates per person-time",
        "start": "the column of start dates, from which times are measured",
        "follow_up": "the column with the time of a censored member whose outcome is empty",
    },
    "input with one row per pair": {
        "treated_event": "the column that says whether the treated time is an event (1) or censored (0), or a constant",
        "control_event": "likewise for the control time",
        "treated_exposure": "the treated count's exposure, such as person-years: a column or a constant (default: 1)",
        "control_exposure": "likewise for the control count",
        "treated_entry": "the time at which the treated member came under observation: a column or a constant",
        "control_entry": "likewise for the control",
        "treated_lower": "--lower for the treated arm",
        "control_lower": "likewise for the control",
        "treated_member": "--member for the treated arm alone",
        "control_member": "likewise for the control",
        "treated_start": "--start for the treated arm alone",
        "control_start": "likewise for the control",
        "treated_follow_up": "--follow-up for the treated arm alone",
        "control_follow_up": "likewise for the control",
    },
    "input with one row per member": {
        "arm": "the column of arm labels",
        "outcome": "the column of outcomes",
        "event": "the column of event codes",
        "exposure": "the column of each count's exposure, such as person-years",
        "entry": "the column of times at which members came under observation",
        "lower": "the column with the last time known to be before the event; the outcome is then an upper bound",
        "sets": "allow matched sets with several members in an arm",
    },
    "how cells are read": {
        "event_value": "the code that marks an event, or a binary outcome's yes, if not 1, true or yes",
        "censored_value": "the code for a censored time, if not 0; can be repeated; further codes are competing events",
        "missing": "a code for a missing value, such as 999; can be repeated; none: every other number is a true value",
        "decimal": "the decimal mark, . or , where a number could be read two ways",
        "date_format": "the form of dates, such as %%d/%%m/%%Y, where they could be read two ways",
        "sheet": "the workbook's sheet, or the R file's data frame",
        "resolution": "the step that values were rounded to; 0 for exact (default: inferred from ties and zeros)",
        "rounding": "nearest, down or up (default: allow for each, where it matters)",
    },
}
_REPEATED = {"action": "append", "metavar": "X"}
_FORMS: dict[str, dict[str, Any]] = {
    "covariates": _REPEATED,
    "missing": _REPEATED,
    "censored_value": _REPEATED,
    "outcome": _REPEATED,
    "adjust": _REPEATED,
    "treated": _REPEATED,
    "control": _REPEATED,
    "case_control": {"action": BooleanOptionalAction},
    "sets": {"action": "store_true", "default": None},
    "resolution": {"type": float, "metavar": "X"},
}

_SEVERAL = {
    "outcome": "; repeat it to analyse each of several",
    "treated": "; for a matrix with an outcome in each row, repeat it and --control, and give --by",
}
_OF_EXAMPLES = {"covariates", "adjust", "cluster", "time_unit", *_OPTIONS["how cells are read"]}


def _flag(name: str) -> str:
    return "--covariate" if name == "covariates" else f"--{name.replace('_', '-')}"


def add_input(sub: ArgumentParser, *, many: bool) -> None:
    """`many` offers --by and a repeated --outcome."""
    groups = {title: sub.add_argument_group(title) for title in _OPTIONS}
    first = groups["input"]
    first.add_argument("file", nargs="?", help="text, Excel, Stata, SPSS, SAS, R or Parquet; - reads standard input")
    first.add_argument("--example", metavar="NAME", help="a bundled data set (see: adequacy examples)")
    for title, options in _OPTIONS.items():
        for name, text in options.items():
            more = _SEVERAL.get(name, "") if many else ""
            groups[title].add_argument(_flag(name), dest=name, help=text + more, **_FORMS.get(name, {"metavar": "X"}))
    sub.set_defaults(by=None)
    if many:
        first.add_argument("--by", metavar="X", help="analyse each level of this column separately")


def wants_many(args: Namespace) -> bool:
    return args.by is not None or len(args.outcome or ()) > 1


def read(args: Namespace) -> aq.Pairs | dict[str, aq.Pairs | InputError]:
    """The pairs or, with --by or several outcomes, the pairs or the error for each label."""
    if not wants_many(args):
        return read_one(args)
    options = _options(args)
    outcomes = options.pop("outcome") if isinstance(options.get("outcome"), list) else None
    return aq.read_many(args.file, outcomes=outcomes, by=args.by, **options)


def read_one(args: Namespace) -> aq.Pairs:
    if wants_many(args):
        raise InputError("This takes one outcome at a time. Give --outcome once, and leave out --by.")
    options = _options(args)
    return aq.datasets.load(args.example, **options) if args.file is None else aq.read_pairs(args.file, **options)


def source(args: Namespace) -> str | None:
    """The input file, which no output may replace."""
    file = getattr(args, "file", None)
    return "/dev/stdin" if file == "-" else file


def given(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """The options that were set, so that the library's defaults are the only ones."""
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _options(args: Namespace) -> dict[str, Any]:
    if (args.file is None) == (args.example is None):
        raise InputError("Give either a file (- for standard input) or --example NAME.")
    options = given(args, chain(*_OPTIONS.values()))
    for name in options.keys() & {"outcome", "treated", "control"}:
        if len(options[name]) == 1:
            options[name] = options[name][0]
        elif name != "outcome" and args.by is None:
            raise InputError(
                f"--{name} is given twice. If each row of a matrix is an outcome, name its label with --by."
            )
    if "adjust" in options and args.arm is None and args.example is None:
        named = (each.partition("=") for each in options["adjust"])
        options["adjust"] = {name: columns.split(",") for name, _, columns in named}
    if args.example is not None:
        if extra := sorted(options.keys() - _OF_EXAMPLES) or (args.by and ["by"]):
            raise InputError(f"An example knows its own columns; leave out {_flag(extra[0])}.")
        if options.get("covariates") == ["none"]:
            options["covariates"] = []
    return options
