"""A matched cohort with a covariate: the effect is near a constant ratio, and the difference grows with age."""

import adequacy as aq

result = aq.analyse(aq.datasets.load("flchain"))
print(result.summary())
result.plot().savefig("flchain.png", dpi=100)
