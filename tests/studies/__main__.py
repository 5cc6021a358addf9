"""`python -m tests.studies [NAME ...]` reruns the validation studies into docs/validation.md."""

from tests.pages import rewrite
from tests.studies import balance, designs, exact, free, mixture

STUDIES = [
    *(exact.size, exact.pairs_needed, exact.seeds, exact.outcomes),
    *(balance.censored, balance.censored_pairs_needed, balance.hostile, balance.effect_sizes),
    *(balance.recorded, balance.rounding, balance.free_shape, balance.wrong_baseline),
    *(free.cohorts, free.proportional, free.overdispersed, free.heavy_tails),
    *(designs.designs, designs.few_discordant, designs.covariate_gain, designs.cohort_pairs_needed),
    *(mixture.consistency, mixture.accuracy, mixture.widening, mixture.bootstrap),
]

if __name__ == "__main__":
    rewrite("validation.md", STUDIES)
