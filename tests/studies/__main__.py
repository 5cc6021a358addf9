"""`python -m tests.studies [NAME ...]` reruns the validation studies into docs/validation.md."""

from tests.pages import rewrite
from tests.studies import exact, mixture

if __name__ == "__main__":
    rewrite(
        "validation.md",
        [
            exact.size,
            exact.pairs_needed,
            exact.seeds,
            mixture.consistency,
            mixture.accuracy,
            mixture.coverage,
            mixture.effect_sizes,
            mixture.bootstrap,
            mixture.free_shape,
            mixture.wrong_shape,
            mixture.rounding,
            mixture.coarse_conditional,
            mixture.follow_up,
            exact.outcomes,
        ],
    )
