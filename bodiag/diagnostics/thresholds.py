"""Every threshold behind a verdict, a finding or the advice.

docs/error-rates.md says what they were set on. Lengths count the optimiser's own proposals. The *gap* runs from the
best known value to a typical random trial.
"""

# Calibrated tests. Their statistics are standard scores when the trials could have come in any order.
CONVERGES = 2.6
BACKWARDS = 2.8

# Saying `no` to the first question takes a score that a sound optimiser rarely stays under, at any look.
TOO_WEAK = ((40, 1.5), (120, CONVERGES))  # two points of that line: (length, score)
MAY_FOLLOW = 2.9  # nor may its proposals lie next to good results by this score
FOLLOWS_AT_ALL = 0.7  # above the line, `no` takes a score below this
MIN_TO_TEST = 15
MIN_TO_DENY = TOO_WEAK[0][0]
MIN_TO_DENY_SEVERAL = 100  # with several objectives, the first generation alone may be 50 random trials
MIN_TO_BLAME = 50  # for saying `no` to the second question by a tuned score
MIN_TO_MODEL = 15  # completed trials, for the noise and the forecast

# The rank, among the earlier results, of a proposal's nearest earlier trial. By chance it is 0.5.
FOLLOWS = 0.33  # up to here, the optimiser plainly follows its good results
UNGUIDED = 0.40  # from here, they do not seem to guide it
SHUNS = 0.57  # from here, it follows its bad results

# Tuned scores of the second question.
FAILURES = 0.5  # of the late trials
PAYOFF = 0.27
PRUNES_BETTER = 0.68  # of the comparisons between a pruned trial and one that went on
MIN_PRUNED = 10
FAVOURED = 0.5  # of the most favoured branch's late trials: a branch with as many is still in the race
DROPPED_LEAD = 0.01  # of the gap: the lead of a branch that won with a few trials and was then dropped
NOISES = 3  # standard deviations of the noise, by which one trial must beat another
MIN_IGNORED = 30  # trials for which the run has not gone back to a better place
COVERAGE = 0.47
SHARED_BRANCH = 3  # the power to which a branch's chance is raised if it shares all the main branch's parameters
NEAR_MISS = 0.15  # of the gap; further from the optimum, a run needs other signs of being in its region
BEYOND = 0.25  # of the gap; a run that beats the optimum by more than this was given a wrong one

# An inferred tolerance is the smaller of the first two, and never below the third or the noise.
TOLERANCE_OF_GAP = 0.025
TOLERANCE_OF_SPREAD = 0.3  # the spread runs from the best trial to the median one
SPREAD_OF_QUARTILE = 2  # against an optimum, the spread is at most this many times that of the best quarter
LEAST_TOLERANCE = 0.001  # of the gap
PENALTY_JUMP = 10  # losses above a jump this many times the range below it are penalties

# Findings.
MIN_FOR_NOISE = 50  # completed trials
EXPLAINS = 3.0  # standard scores; with less, the parameters explain nothing
EXPLAINS_TOGETHER = 4.5  # the same, for the sum of the model's score and that of the results' improvement
MISLEADING = -0.1  # the rank correlation of the values where pruning begins with the final ones
WINNERS_BEHIND = 0.56  # of all trials, at that step
INFEASIBLE = 0.7  # of the trials
OVERTUNED = 2.0  # standard deviations of the difference between two test scores
ON_BOUND = 0.02  # of a range: the best trial is this close to its end
NEAR_BOUND = 0.1  # and most of the next best are this close
MERGED = 0.02  # of a uniform swarm's diversity
HUGE_LOSS = 50  # gaps above the best value
MANY_FAILURES = 0.25  # of the trials
MIN_EACH_SIDE = 8  # trials on each side of a change to the space
REPEATED_IN_ORDER = 4  # configurations in a row; more in a discrete space, and fewer where a seed's stream begins
BOTTOM = 0.05  # of a linear range that wants a log scale
MIN_FOR_INFEASIBLE = 20
MIN_STOPPED = 0.3  # of the trials, for pruning to matter
MANY_REPEATS = 0.25  # of the trials
COLLAPSED = 0.01  # of an axis, on average over the parameters
MIN_MOVES = 30
ONE_WAY = 0.98  # of a swarm's moves

# Reading a run.
CHANGE = 0.4  # of the margin: a smaller gain in the best value counts as no change
MIN_FREEDOM = 4  # degrees of freedom in the repeats, below which the model's estimate is the better one
TIED_NEIGHBOURS = 0.2  # the mean rank of the distances between tied trials
REGION_REACH = 0.15  # of an axis: how far beyond its core, on average over parameters, a region still extends
MIN_TO_CLEAR = 15  # extra trials that must find nothing before doubt is lifted
USED_UP = 0.1  # of a discrete space's cells
LATE = 0.3  # the share of the run that counts as late, and as early
MAX_RERUNS = 10  # of one configuration, by a person

# Advice.
IMMATERIAL = 0.065  # of the gap: it says stop once the forecast's high is below this
WITHIN_NOISE = 0.7  # of the noise's standard deviation: or below this
RESUME = 2.0  # times the higher of those: only a forecast this high takes a stop back
MIN_TO_STOP = 30
STALLED = 300  # trials without a gain, if they are also three quarters of a run that converges
MIN_TO_STOP_ON_NOISE = 100  # results; with fewer, loud noise often hides a real effect
FRONT_GAIN = 0.01  # of the hypervolume, in the second half of the run
