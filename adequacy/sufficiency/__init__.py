"""The checks that condition on a statistic sufficient for the pair effects, and Kolmogorov and Smirnov's."""
