"""The bundled data sets, each with its columns and credit."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import as_file, files
from typing import Any

from adequacy.errors import require_choice
from adequacy.pairs import Pairs
from adequacy.reading.files import read_pairs


@dataclass(frozen=True)
class Example:
    kind: str
    about: str
    credit: str
    file: str
    columns: Mapping[str, Any]
    covariates: tuple[str, ...] = ()
    time_unit: str | None = None


EXAMPLES = {
    "diabetic": Example(
        "times",
        "Months to loss of vision; one eye of each patient was lasered at random.",
        "Huster, Brookmeyer and Self (1989), as distributed in the R package survival.",
        "diabetic.csv",
        {"pair": "id", "arm": "trt", "treated": 1, "outcome": "time", "event": "status"},
        time_unit="months",
    ),
    "gehan": Example(
        "times",
        "Weeks of remission from leukaemia on 6-MP or control.",
        "Freireich et al. (1963), as distributed in the R package MASS.",
        "gehan.csv",
        {"pair": "pair", "arm": "treat", "treated": "6-MP", "outcome": "time", "event": "cens"},
        time_unit="weeks",
    ),
    "coal": Example(
        "times",
        "Days between British coal-mine explosions, 1851-1962; consecutive gaps paired, no treatment.",
        "Jarrett (1979), as distributed in the R package boot.",
        "coal_pairs.csv",
        {"treated": "second", "control": "first"},
    ),
    "shoes": Example(
        "measurements",
        "Wear of two sole materials, one on each foot.",
        "Box, Hunter and Hunter (1978), as distributed in the R package MASS.",
        "shoes.csv",
        {"treated": "B", "control": "A"},
    ),
    "sleep": Example(
        "measurements",
        "Extra hours of sleep on each of two drugs.",
        "Cushny and Peebles (1905), as distributed in the R package datasets.",
        "sleep.csv",
        {"pair": "ID", "arm": "group", "treated": 2, "outcome": "extra"},
    ),
    "traffic": Example(
        "counts",
        "Road accidents on matched days with and without a speed limit; partly confounded with year.",
        "Svensson (1981), as distributed in the R package MASS.",
        "traffic_pairs.csv",
        {"treated": "limit", "control": "no_limit"},
    ),
    "flchain": Example(
        "times",
        "Days to death with high or normal serum free light chain; observational, matched on a propensity score.",
        "Dispenzieri et al. (2012), as distributed in the R package survival; matched for this package.",
        "flchain_pairs.csv",
        {"pair": "pair", "arm": "high", "treated": 1, "outcome": "days", "event": "death"},
        ("age",),
        "days",
    ),
    "mgus": Example(
        "times",
        "Months to progression of monoclonal gammopathy with a high or low M-spike; death competes; observational.",
        "Kyle et al. (2002), as distributed in the R package survival; matched for this package.",
        "mgus_pairs.csv",
        {"pair": "pair", "arm": "high", "treated": 1, "outcome": "months", "event": "event", "event_value": 1},
        time_unit="months",
    ),
    "retinopathy": Example(
        "times",
        "The trial in 'diabetic', with the type of diabetes, the age at its onset and the type of laser.",
        "Huster, Brookmeyer and Self (1989), as distributed in the R package survival.",
        "retinopathy.csv",
        {"pair": "id", "arm": "trt", "treated": 1, "outcome": "futime", "event": "status"},
        ("type",),
        "months",
    ),
    "rats": Example(
        "times",
        "Time to a tumour in litters of female rats, one treated and two controls.",
        "Mantel, Bohidar and Ciminera (1977), as distributed in the R package survival.",
        "rats.csv",
        {"pair": "litter", "arm": "rx", "treated": 1, "outcome": "time", "event": "status", "sets": True},
    ),
    "doctors": Example(
        "counts",
        "Coronary deaths of British doctors who did and did not smoke, in five age bands, with person-years.",
        "Doll and Hill (1966), as distributed in the R package boot.",
        "doctors.csv",
        {"treated": "smk", "control": "non", "treated_exposure": "py_smk", "control_exposure": "py_non"},
        time_unit="years",
    ),
    "backpain": Example(
        "binary",
        "Whether each case of a herniated disc, and a matched control, was a driver.",
        "Kelsey and Hardy (1975), as distributed in the R package HSAUR3.",
        "backpain.csv",
        {"pair": "ID", "arm": "status", "treated": "case", "outcome": "driver"},
    ),
}


def load(name: str, **options: Any) -> Pairs:
    """A bundled data set.

    Parameters
    ----------
    name : str
        One of `EXAMPLES`, which has its kind of outcome, its credit and its default covariates.
    **options
        Those of `read_pairs`, such as `covariates`, `adjust` or `event_value`, in place of the example's own.

    Returns
    -------
    Pairs

    Examples
    --------
    >>> import adequacy as aq
    >>> pairs = aq.datasets.load("mgus", adjust=["age", "sex"])
    >>> len(pairs), pairs.accounting.events_by_arm
    (405, (59, 21))
    """
    example = EXAMPLES[require_choice(name, EXAMPLES, "example")]
    own = {**example.columns, "covariates": example.covariates, "time_unit": example.time_unit}
    with as_file(files(__package__) / example.file) as path:
        return read_pairs(path, **own | {option: value for option, value in options.items() if value is not None})
