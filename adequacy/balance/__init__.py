"""The balance check: the three models of exponential times, under any censoring."""

from adequacy.balance.check import BalanceScores
from adequacy.balance.race import Race

__all__ = ["BalanceScores", "Race"]
