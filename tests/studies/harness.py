import zlib

import numpy as np

from adequacy.numerics.parallel import replicate


def runs(task, count, *settings):
    """`task(*settings, rng)` many times, seeded by its name and settings, as an array of floats."""
    seed = zlib.crc32(repr((task.__name__, settings)).encode())
    return np.array(replicate(lambda rng: task(*settings, rng), count, [seed], -1, task.__name__), float)


def percent(outcomes):
    return f"{100 * np.mean(outcomes):.1f}"


def by_model(outcomes):
    """One percentage for each model, from an array with a row for each."""
    return " / ".join(map(percent, outcomes))
