"""Every threshold on which coverage depends, with its reason (methods.md, "Thresholds").

None widens a law. Each decides whether something in the recorded values is noticed, or is small enough to ignore.
"""

# A shortcut may leave a bias of this many standard errors, which raises a 5% test's size to 5.7%.
NEGLIGIBLE = 0.25
# The same for the exact check's draws within cells. Its measure of coarseness overstates the bias about twofold.
COARSE = 0.5
# With fewer pairs that measure is mostly chance, so it must be three times as large.
FEW_PAIRS = 20

# A value this near a multiple of a step, as a share of the step, is on it: room for float error.
SLACK = 1e-3
# The log-likelihood ratios against chance for a grid that the commonest values, or only some, lie on. Many grids
# are tried, and these make a false one rare.
HEAP_EVIDENCE = 17
MINOR_HEAP_EVIDENCE = 8
# The p-values at which the lowest cells are too ragged for one width, and zeros too many. A false alarm sends the
# data to the balance check, which costs a little power.
RAGGED = 0.01
SPARE_ZEROS = 0.02

# Fewer events cannot show a pattern of visits beyond chance, nor be much biased by one.
LEAST_EVENTS = 20
# With fewer, nine tenths of the events may span too few visits, so the search takes in the thin tail too.
FEW_EVENTS = 200
# With more visits than this, the wait for one is too short to matter.
MOST_VISITS = 130
# The z-score of troughs between clusters at which visits are allowed for. It grows with the sample faster than the
# bias does, and a false alarm costs only power.
EVIDENT = 3.5
# With more visits than this, that z-score rises.
USUAL_VISITS = 16
# The z-score at which the models with a law step aside, which a false alarm must almost never cause.
CERTAIN = 6.0
# A schedule can be read off if at most this share of the events lie between its visits.
BETWEEN_VISITS = 0.02
# A period of under 8 steps could come from cells of uneven width, unless the mean cosine is at least this.
DEEP = 0.3
# The wait for events to begin lasts until this share of them. At a loosely kept first visit, it passes the mean delay.
FIRST_EVENTS = 0.03
# That wait is under this share of the median time. Any longer, and the times are merely alike.
SHORT_WAIT = 0.2
# Events begin suddenly if a second such wait holds twice as many and this margin, as a flat density seldom gives.
SUDDEN = 8
# With this many events in the first cell and none at zero, times were rounded up: otherwise that has a chance of 1%.
CROWDED = 12

# Rounding skews differences whose standard deviation is under a step. Above that the skew is below e⁻¹⁶.
STEPS_FOR_SYMMETRY = 1.0
# Where rounding makes up more of the differences' variance than this, normality is not tested.
MOST_ROUNDING = 0.5
