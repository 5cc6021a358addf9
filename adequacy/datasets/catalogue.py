"""The bundled data sets, each with its columns and credit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import as_file, files
from typing import Any

from adequacy.errors import require_choice
from adequacy.pairs import Pairs
from adequacy.pairs.reading.files import read_pairs


@dataclass(frozen=True)
class Example:
    kind: str
    about: str
    credit: str
    file: str
    columns: Mapping[str, Any]
    covariates: tuple[str, ...] = ()


EXAMPLES = {
    "diabetic": Example(
        "times",
        "Months to loss of vision; one eye of each patient was lasered at random.",
        "Huster, Brookmeyer and Self (1989), as distributed in the R package survival.",
        "diabetic.csv",
        {"pair": "id", "arm": "trt", "treated": 1, "outcome": "time", "event": "status"},
    ),
    "gehan": Example(
        "times",
        "Weeks of remission from leukaemia on 6-MP or control.",
        "Freireich et al. (1963), as distributed in the R package MASS.",
        "gehan.csv",
        {"pair": "pair", "arm": "treat", "treated": "6-MP", "outcome": "time", "event": "cens"},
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
    ),
    "retinopathy": Example(
        "times",
        "The trial in 'diabetic', with the type of diabetes, the age at its onset and the type of laser.",
        "Huster, Brookmeyer and Self (1989), as distributed in the R package survival.",
        "retinopathy.csv",
        {"pair": "id", "arm": "trt", "treated": 1, "outcome": "futime", "event": "status"},
        ("type",),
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
    ),
    "backpain": Example(
        "binary",
        "Whether each case of a herniated disc, and a matched control, was a driver.",
        "Kelsey and Hardy (1975), as distributed in the R package HSAUR3.",
        "backpain.csv",
        {"pair": "ID", "arm": "status", "treated": "case", "outcome": "driver"},
    ),
}


def load(
    name: str,
    *,
    covariates: Sequence[str] | None = None,
    resolution: float | None = None,
    rounding: str | None = None,
) -> Pairs:
    """A bundled data set. `EXAMPLES[name]` has its kind of outcome, its credit and its default `covariates`."""
    example = EXAMPLES[require_choice(name, EXAMPLES, "example")]
    chosen = example.covariates if covariates is None else covariates
    with as_file(files(__package__) / example.file) as path:
        return read_pairs(path, covariates=chosen, resolution=resolution, rounding=rounding, **example.columns)
