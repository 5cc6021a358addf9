"""Reading pairs from a file: one analysis's worth, or one for each outcome and group."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs import Pairs
from adequacy.pairs.assembly import as_text, shared_within
from adequacy.reading.numbers import settled_mark
from adequacy.reading.request import Options, Request
from adequacy.reading.sources import Source, file_frame
from adequacy.reading.table import Table
from adequacy.reading.validation import validate


def read_pairs(source: Source, *, sheet: str | None = None, **options: Any) -> Pairs:
    """Pairs from a file.

    Parameters
    ----------
    source : path
        Text, a workbook, or a Stata, SPSS, SAS, R or Parquet file. "-" is standard input.
    sheet : str, optional
        One of a workbook's sheets, or of an R file's data frames.
    **options
        Those of `Pairs.from_long` if `arm`, `outcome` or `event` is given, and otherwise those of `Pairs.from_wide`.

    Returns
    -------
    Pairs

    Examples
    --------
    >>> import adequacy as aq
    >>> aq.simulate("additive", effect=1, n=30, rng=0).to_frame().to_csv("pairs.csv", index=False)
    >>> len(aq.read_pairs("pairs.csv"))
    30
    """
    return validate(_table(source, sheet, _request(options)))


def read_many(
    source: Source,
    *,
    outcomes: Sequence[str] | None = None,
    by: str | None = None,
    sheet: str | None = None,
    **options: Any,
) -> dict[str, Pairs | InputError]:
    """Pairs for each of several outcomes or groups, from one pass over a file.

    Parameters
    ----------
    source : path
    outcomes : list of str, optional
        Columns of outcomes, with one row for each member.
    by : str, optional
        A column whose levels are analysed apart. If `treated` and `control` are lists of columns, the file is a
        matrix: each row is an outcome that `by` names, and each two columns are a pair.
    sheet, **options
        As for `read_pairs`.

    Returns
    -------
    dict
        By "outcome", "level" or "outcome, level", in order of appearance. An entry that cannot be read holds its
        `InputError`. A fault that every entry has is raised.

    Examples
    --------
    >>> import adequacy as aq
    >>> from pathlib import Path
    >>> _ = Path("genes.csv").write_text("gene,t1,t2,t3,n1,n2,n3\\ng1,9,7,8,4,5,3\\ng2,1,0,2,3,6,2\\n")
    >>> genes = aq.read_many("genes.csv", by="gene", treated=["t1", "t2", "t3"], control=["n1", "n2", "n3"])
    >>> genes["g2"].control
    array([3., 6., 2.])
    """
    names = [outcomes] if isinstance(outcomes, str) else list(outcomes or ())
    if (not names and by is None) or (names and options.get("outcome") is not None):
        raise InputError("Give outcomes= (in place of outcome=) or by=, or both. For one outcome, use read_pairs.")
    table = _table(source, sheet, _many_request(names, by, options))
    # The whole file settles each column's decimal mark, which one group's few cells may not.
    marked = {role: replace(column, mark=column.mark or settled_mark(column)) for role, column in table.columns.items()}
    groups = _groups(replace(table, columns=marked)) if by is not None else [("", table)]
    found = {}
    for name in names or [""]:
        for level, rows in groups:
            outcome = rows.columns.get(f"outcome {name}", rows.columns["outcome"])
            label = ", ".join(filter(None, (name, level)))
            found[label] = _attempt(replace(rows, columns={**rows.columns, "outcome": outcome}))
    errors = [each for each in found.values() if isinstance(each, InputError)]
    if len(errors) == len(found) and (len({*map(str, errors)}) == 1 or by is None):
        raise errors[0]
    return found


def _request(options: Options) -> Request:
    given = {name: value for name, value in options.items() if value is not None}
    long = bool(given.keys() & {"arm", "outcome", "event"})
    if not long:
        if given.pop("sets", False):
            raise InputError("Matched sets need one row per member. Name pair, arm, treated and outcome.")
        if "entry" in given:  # it serves an arm that has none of its own
            given = dict.fromkeys(("treated_entry", "control_entry"), given.pop("entry")) | given
    return Request.of(given, long=long)


def _many_request(outcomes: Sequence[str], by: str | None, options: Options) -> Request:
    treated, control = (options.get(arm) for arm in ("treated", "control"))
    if isinstance(treated, list | tuple) or isinstance(control, list | tuple):
        if by is None or outcomes or np.size(treated or ()) != np.size(control or ()):
            raise InputError("A matrix needs by= (--by), and as many control columns as treated ones, in one order.")
        request = _request({**options, "treated": None, "control": None})
        if len(request.keys) > 1:
            raise InputError("A matrix takes no other columns than its outcomes' names and the pairs.")
        samples = (*treated, *control)  # type: ignore[misc]
        return replace(request, keys={"outcome": samples, "by": (by,) * len(samples)})
    request = _request({**options, "outcome": outcomes[0]} if outcomes else options)
    keys = {**request.keys, **{f"outcome {name}": (name,) for name in outcomes[1:]}}
    return replace(request, keys=keys if by is None else keys | {"by": (by,) * len(keys["outcome"])})


def _table(source: Source, sheet: str | None, request: Request) -> Table:
    return Table.of(file_frame(source, request.wanted(), sheet, 2 if request.long else 1), request)


def _attempt(table: Table) -> Pairs | InputError:
    try:
        return validate(table)
    except InputError as error:
        return error.with_traceback(None)


def _groups(table: Table) -> list[tuple[str, Table]]:
    column = table.columns["by"].labelled().grouped()
    codes = np.where(column.blank, np.nan, column.codes)
    if table.request.long:  # a set's group may be given once, if it has only one
        sets = table.columns["pair"].grouped(as_text).codes
        least = shared_within(sets, codes)
        codes = np.where(least == -shared_within(sets, -codes), least, np.nan)
    column.forbid(np.isnan(codes), "names no group. Fill it in or remove the row.")
    if not codes.size:
        raise InputError("The file has no rows under its header.")
    counts = np.bincount(codes.astype(int))
    if len(column.names) > 2:
        column.forbid(counts[column.codes] > len(column.names), "names two rows of the matrix. Give each its own name.")
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(counts))
    return [(as_text(level), table.take(rows)) for level, rows in zip(column.cells, members, strict=False) if rows.size]
