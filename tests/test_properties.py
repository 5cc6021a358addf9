"""Whatever comes in, the outcome is a result with no NaN or an InputError."""

import contextlib
import json
import os
import re

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import adequacy as aq

# Set EXAMPLES for a longer hunt.
seeded = settings(
    max_examples=int(os.environ.get("EXAMPLES", 120)),
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # shrinking a failure takes many minutes
    suppress_health_check=list(HealthCheck),
)

NUMBERS = [
    st.floats(),
    st.floats(0, 1e3),
    st.floats(1e-12, 1e12),
    st.floats(-10, 10).map(lambda x: round(x, 1)),
    st.integers(0, 3),
    st.integers(0, 10**9),
    st.integers(-20, 20).map(lambda power: 10.0**power),
    st.sampled_from([1e-49, 3e-49, 7e-45]),
    st.sampled_from([1e49, 3e49, 7e45]),
]
CELLS = st.one_of(
    st.sampled_from(["", "NA", "1", "0", "2", "a", "b", "1,5", "1.234", "-1", "1e400", '"', "Total"]),
    st.floats().map(repr),
    st.text(max_size=4),
)


def assert_sound(result):
    json.dumps(result.to_dict(), allow_nan=False)
    assert not re.search(r"\bnan\b|p = 0\b(?!\.)", result.summary())
    for part in result.findings.parts.values():
        assert all(low <= high for low, high in part.intervals)
        assert part.pvalue is None or 0 < part.pvalue <= 1
    for name, fit in result.fits.items():
        part = result[name]
        assert fit.effect in part or not part.compatible or part.method.exact
        assert fit.interval[0] <= fit.effect <= fit.interval[1]


@st.composite
def problems(draw):
    kind = draw(st.sampled_from(["times", "times", "times", "measurements", "counts", "binary"]))
    own = {"counts": NUMBERS[4:6], "binary": [st.integers(0, 1)]}
    n, numbers = draw(st.integers(3, 12)), draw(st.sampled_from(own.get(kind, NUMBERS)))
    outcomes = [draw(st.lists(numbers, min_size=n, max_size=n)) for _ in range(2)]
    data, options = {"resolution": draw(st.sampled_from([None, None, 0, 1]))}, {"kind": kind}
    small = st.lists(st.integers(0, 4), min_size=n, max_size=n)
    extras = {"covariates": {"x": draw(small)}, "adjust": {"z": (draw(small), draw(small))}, "cluster": draw(small)}
    data |= {name: value for name, value in extras.items() if draw(st.integers(0, 3)) == 3} | {"missing": []}
    if kind == "times":
        options |= draw(st.sampled_from([{}, {}, {"method": "ks"}, {"method": "balance"}, {"shape": 2}]))
        if draw(st.booleans()):
            data |= {
                name: draw(st.lists(st.booleans(), min_size=n, max_size=n))
                for name in ("treated_event", "control_event")
            }
    return outcomes, data, options


def analysed_share(inputs, analyse):
    """The share of the inputs that are not refused. Each of those must give a sound result."""
    analysed = []

    @seeded
    @given(inputs)
    def attempt(drawn):
        analysed.append(False)
        with contextlib.suppress(aq.InputError):
            assert_sound(analyse(*drawn))
            analysed[-1] = True

    attempt()
    return np.mean(analysed)


def test_extreme_numbers():
    assert (
        analysed_share(problems(), lambda values, data, options: aq.analyse(aq.Pairs(*values, **data), **options))
        > 0.35
    )


def test_arbitrary_tables(tmp_path):
    def analyse(rows, delimiter, junk, long):
        path, lines = tmp_path / "table.csv", [["treated", "control", "set", "y"]]
        lines += [[str(1 + i % 2), str(3 + i * i), str(i // 2), str(9 - i)] for i in range(6)] + rows
        path.write_bytes("\n".join(map(delimiter.join, lines)).encode() + junk)
        roles = {"pair": "set", "arm": "treated", "treated": 1, "outcome": "y"} if long else {}
        return aq.analyse(aq.read_pairs(path, **roles), models="hazard-ratio")

    # Most rows are well formed, so that most tables get as far as the analysis.
    usual = st.lists(st.sampled_from(["", "NA", "2", "1.5", "7", " 3 ", '"4"']), min_size=2, max_size=4)
    rows = st.lists(usual, max_size=3) | st.lists(usual | st.lists(CELLS, max_size=4), max_size=3)
    junk = st.sampled_from([b"", b"\n", b"\r\n\n"]) | st.binary(max_size=3)
    assert analysed_share(st.tuples(rows, st.sampled_from(",;\t|"), junk, st.booleans()), analyse) > 0.25


@seeded
@given(
    st.lists(st.tuples(*[st.floats(1e-40, 1e40)] * 2), min_size=3, max_size=4),
    st.sampled_from([",.", ";,", "\t,", "|."]),
)
def test_written_numbers_are_read_back_exactly(tmp_path, rows, marks):
    path = tmp_path / "table.csv"
    rows = [(0.5, 0.25), *rows][:4]
    lines = [("treated", "control"), *([repr(value).replace(".", marks[1]) for value in row] for row in rows)]
    path.write_text("\n".join(map(marks[0].join, lines)))
    assert np.array_equal(aq.read_pairs(path).outcomes.T, rows)
