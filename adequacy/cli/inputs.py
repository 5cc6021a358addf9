"""The options that say what to read, and reading it. Nothing heavy is imported until then."""

from argparse import ArgumentParser, Namespace
from typing import Any

import adequacy as aq
from adequacy.errors import InputError

_OPTIONS = {
    "input": {
        "treated": "the treated column (default: treated); with --arm, the treated arm's label",
        "control": "the control column (default: control); with --arm, the control arm's label, if there are several",
        "pair": "the column of pair or set ids",
        "covariates": "a column fixed before the outcomes, such as age; can be repeated",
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
        "sets": "allow matched sets with several members in an arm",
    },
    "how cells are read": {
        "event_value": "the code that marks an event, if the codes are not 0/1, true/false or yes/no",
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
    "outcome": _REPEATED,
    "sets": {"action": "store_true", "default": None},
    "resolution": {"type": float, "metavar": "X"},
}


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
            more = "; repeat it to analyse each of several" * (many and name == "outcome")
            groups[title].add_argument(_flag(name), dest=name, help=text + more, **_FORMS.get(name, {"metavar": "X"}))
    sub.set_defaults(by=None)
    if many:
        first.add_argument("--by", metavar="X", help="analyse each level of this column separately")


def wants_many(args: Namespace) -> bool:
    return args.by is not None or len(args.outcome or ()) > 1


def read(args: Namespace) -> "aq.Pairs | dict[str, aq.Pairs | InputError]":
    """The pairs or, with --by or several outcomes, the pairs or the error for each label."""
    if not wants_many(args):
        return read_one(args)
    from adequacy.pairs.reading.files import read_many

    options = _options(args)
    outcomes = options.pop("outcome") if isinstance(options.get("outcome"), list) else None
    return read_many(args.file, outcomes=outcomes, by=args.by, **options)


def read_one(args: Namespace) -> "aq.Pairs":
    if wants_many(args):
        raise InputError("This takes one outcome at a time. Give --outcome once, and leave out --by.")
    options = _options(args)
    return aq.datasets.load(args.example, **options) if args.file is None else aq.read_pairs(args.file, **options)


def source(args: Namespace) -> str | None:
    """The input file, which no output may replace."""
    return "/dev/stdin" if args.file == "-" else args.file


def _options(args: Namespace) -> dict[str, Any]:
    if (args.file is None) == (args.example is None):
        raise InputError("Give either a file (- for standard input) or --example NAME.")
    options = {
        name: value for group in _OPTIONS.values() for name in group if (value := getattr(args, name)) is not None
    }
    if len(options.get("outcome", ())) == 1:
        options["outcome"] = options["outcome"][0]
    if args.example is not None:
        if extra := sorted({*options, *["by"] * (args.by is not None)} - {"covariates", "resolution", "rounding"}):
            raise InputError(f"An example knows its own columns; leave out {_flag(extra[0])}.")
        if options.get("covariates") == ["none"]:
            options["covariates"] = []
    return options
