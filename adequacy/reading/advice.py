"""Refusals for a design that the unnamed columns reveal, each with the option that would mend it."""

from contextlib import suppress

import numpy as np

from adequacy.errors import InputError
from adequacy.pairs.assembly import Records
from adequacy.reading import hints
from adequacy.reading.columns import Column
from adequacy.reading.numbers import Missing, read_numbers
from adequacy.reading.table import Table
from adequacy.results import Array


def _distinct(one: Array, other: Array) -> int:
    return np.unique(one * (other.max() + 1) + other).size


def refuse_repeats(table: Table, records: Records, earlier: Array) -> None:
    """An arm has one member, unless these are larger sets. What tells its rows apart says what they are."""
    places = records.places
    if table.request.options.get("sets") or np.bincount(places[~earlier]).max(initial=0) <= 1:
        return
    advice = "If these are larger matched sets, say so with sets=True (--sets)."
    for column in map(Column.grouped, table.others(bool)):
        within = _distinct(places, column.codes)
        in_both_arms = within > 1.8 * _distinct(records.sets, column.codes)
        if within == places.size and in_both_arms and column.cells.size < 2 * np.bincount(places).max():
            advice = (
                f"Its rows differ in {column.name!r}. Analyse each level of that with --by {column.name} (read_many), "
                "or save each in a file of its own."
            )
            break
        if hints.PERSON(column.name) and within == column.cells.size < places.size:
            advice = f"If they are one person's (start, stop) rows, join them with member= (--member {column.name})."
    repeated = np.ones(places.size, bool)
    repeated[np.unique(places, return_index=True)[1]] = False
    table.columns["pair"].forbid(repeated, f"already has a member in this arm. {advice}")


def refuse_unnamed(table: Table, records: Records) -> None:
    """A column that would change the answer must be named, or said not to be one."""
    outcome = records.fields["outcome"]
    for column in map(Column.grouped, table.others(hints.PERSON, unless="member")):
        known = ~column.blank
        people = column.codes[known]
        # Numbers that only count the members within each set are no ids.
        if people.size and column.cells.size > np.bincount(records.sets).max():
            in_several_sets = _distinct(people, records.sets[known]) > np.unique(people).size
            if in_several_sets or (table.request.long and _distinct(people, records.places[known]) < people.size):
                raise _unnamed(table, column, "shows the same person on several rows", "member", "none")
    for column in table.others(hints.ENTRY, unless="entry"):
        entry = _numbers(column)
        if np.any(entry > 0) and not np.any(entry > outcome):
            raise _unnamed(table, column, "looks like the time of entry", "entry", "0")
    for column in table.others(hints.FREQUENCY, unless="frequency"):
        counts = _numbers(column)
        if np.any(counts > 1) and np.all(counts == abs(np.rint(counts))) and np.unique(outcome).size <= 12:
            raise _unnamed(table, column, "looks like the number of such pairs", "frequency", "1")


def _numbers(column: Column) -> Array:
    with suppress(InputError):
        return read_numbers(column, Missing.declared([]))
    return np.zeros(1)


def _unnamed(table: Table, column: Column, finding: str, option: str, none: str) -> InputError:
    how = f"with {option}= (--{option} {column.name})"
    if not table.request.long and option != "frequency":
        how = f"for each arm that it describes (--treated-{option}, --control-{option}; in Python, the same keywords)"
    return InputError(
        f"Column {column.name!r} {finding}, which would change the answer. Name it {how} or, if that is not what it "
        f"holds, say so with --{option} {none}."
    )
