"""Reading pairs from a file: one analysis's worth, or one for each outcome and group."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np

from adequacy.errors import InputError, require_choice, require_number
from adequacy.pairs.data import ROUNDINGS, Pairs
from adequacy.pairs.limits import LARGEST
from adequacy.pairs.reading.assembly import Design, Parts, assemble, survey
from adequacy.pairs.reading.columns import stack
from adequacy.pairs.reading.labels import read_labels, spellings
from adequacy.pairs.reading.numbers import settled_mark
from adequacy.pairs.reading.request import Request
from adequacy.pairs.reading.sources import file_table
from adequacy.pairs.reading.tables import Table

Source = str | os.PathLike[str]


def read_pairs(source: Source, *, sheet: str | None = None, **options: Any) -> Pairs:
    """Pairs from text, a workbook, a Stata, SPSS, SAS, R or Parquet file, or standard input ("-").

    Takes the keywords of `Pairs.from_long` if `arm`, `outcome` or `event` is given, and otherwise those
    of `Pairs.from_wide`. `sheet` chooses among a workbook's sheets, or an R file's data frames.
    """
    request = _request(options)
    return _pairs(assemble(file_table(source, request.wanted(), sheet, 2 if request.arm else 1), request), options)


def read_many(
    source: Source,
    *,
    outcomes: Sequence[str] | None = None,
    by: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> dict[str, Pairs | InputError]:
    """Pairs for each of the `outcomes` columns and each level of the column `by`, from one pass over the file.

    Labels are "outcome", "level" or "outcome, level", with levels in order of appearance. An entry that cannot be
    read holds its error, and a fault of the whole file is raised. Other keywords are those of `read_pairs`.
    """
    names = [outcomes] if isinstance(outcomes, str) else list(outcomes or ())
    if not names and by is None:
        raise InputError("Give outcomes= or by=, or both. For one set of pairs, use read_pairs.")
    if names and options.get("outcome") is not None:
        raise InputError("Give outcome= or outcomes=, not both.")
    request = _request(options | {"outcome": names[0]} if names else options)
    table = file_table(source, request.wanted(names or None, by), sheet, 2 if request.arm else 1)
    origin = survey(table, request)
    designs: dict[str, Design | InputError] = {}
    for level, rows in [("", table)] if by is None else _groups(_with_marks(table, request), by):
        try:
            designs[level] = Design.of(rows, request, origin)
        except InputError as error:
            if by is None:
                raise
            designs[level] = error.with_traceback(None)
    requests = {name: replace(request, roles={**request.roles, "outcome": (name,)}) for name in names} or {"": request}
    return {
        ", ".join(filter(None, (name, level))): _attempt(design, one, options)
        for name, one in requests.items()
        for level, design in designs.items()
    }


def _request(options: Mapping[str, Any]) -> Request:
    given = {name: value for name, value in options.items() if value is not None}
    long = bool({"arm", "outcome", "event"} & set(given))
    if not long and given.pop("sets", False):
        raise InputError("Matched sets need one row per member. Name pair, arm, treated and outcome.")
    valid = list(signature(Pairs.from_long if long else Pairs.from_wide).parameters)[1:]
    for name in given:
        require_choice(name, valid, f"{'long' if long else 'wide'}-form option")
    # Refused here, or each of many entries would repeat it.
    if "resolution" in given:
        require_number(given["resolution"], "resolution", 0, LARGEST, closed=True)
    if "rounding" in given:
        require_choice(given["rounding"], ROUNDINGS, "rounding")
    return Request.of(({"arm": None} if long else {"treated": "treated", "control": "control"}) | given)


def _pairs(parts: Parts, options: Mapping[str, Any]) -> Pairs:
    members, covariates, origin = parts
    return Pairs.of(members, covariates, options.get("resolution"), options.get("rounding"), origin)


def _attempt(design: Design | InputError, request: Request, options: Mapping[str, Any]) -> Pairs | InputError:
    if isinstance(design, InputError):
        return design
    try:
        return _pairs(design.complete(request), options)
    except InputError as error:
        return error.with_traceback(None)


def _with_marks(table: Table, request: Request) -> Table:
    """The whole file settles each column's decimal mark, which one group's few cells may not."""
    marks = {key: settled_mark(column, table.delimiter) for key, column in table.columns.items()}
    if request.arm is None:
        both = stack([table.columns[key] for key in request.roles["outcome"]])
        marks |= dict.fromkeys(request.roles["outcome"], settled_mark(both, table.delimiter))
    return replace(table, columns={key: replace(column, mark=marks[key]) for key, column in table.columns.items()})


def _groups(table: Table, by: str) -> Iterator[tuple[str, Table]]:
    column = table.columns[by].labelled()
    labels, codes = read_labels(column)
    if not labels:
        raise InputError("The file has no rows under its header.")
    if "" in labels:
        column.forbid(codes == labels.index(""), "names no group. Fill it in or remove the row.")
    parts = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return zip(spellings(column, codes), map(table.take, parts), strict=True)
