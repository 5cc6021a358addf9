"""A matched cohort with a covariate: the hazard ratio is constant, and the hazard difference grows with age."""

import adequacy as aq

result = aq.analyse(aq.datasets.load("flchain"))
print(result.summary())
result.plot().savefig("flchain.png", dpi=100)
