import os

os.environ["MPLBACKEND"] = "Agg"
# Test workers already fill the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest

import adequacy as aq
from adequacy.cli import main


@pytest.fixture(scope="session")
def diabetic():
    return aq.analyse(aq.datasets.load("diabetic"))


@pytest.fixture
def command(capsys):
    """Runs the command in this process, giving its status, output and messages."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
