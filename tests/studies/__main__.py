"""`python -m tests.studies [NAME ...]` reruns the validation studies into docs/validation.md."""

from tests.pages import rewrite
from tests.studies import balance, designs, exact, free, mixture, scale

STUDIES = [
    *(free.opening, scale.coverage, scale.bias, designs.cohort_pairs_needed),
    *(scale.observational, scale.few_events, scale.misadjusted, scale.visits, scale.recordings),
    *(free.cohorts, free.age_scale, free.proportional, free.overdispersed, free.heavy_tails),
    *(designs.designs, designs.few_discordant, designs.unequal_arms, designs.long_tails),
    *(exact.size, exact.pairs_needed, exact.seeds, exact.outcomes),
    *(balance.censored, balance.censored_pairs_needed, designs.covariate_gain, balance.hostile, balance.effect_sizes),
    *(balance.recorded, balance.rounding, balance.free_shape, balance.wrong_baseline),
    *(mixture.consistency, mixture.lam_coverage, mixture.accuracy, mixture.widening, mixture.bootstrap),
]

if __name__ == "__main__":
    rewrite("validation.md", STUDIES)
