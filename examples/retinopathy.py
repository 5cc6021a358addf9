"""Censored times: the retinopathy trial, with a report and the overview figure."""

import adequacy as aq

result = aq.analyse(aq.datasets.load("diabetic"))
print(result.summary())
result.to_html("retinopathy.html")
result.plot().savefig("retinopathy.png", dpi=100)
