"""The command's arguments. Defaults and valid values are the library's, which refuses the rest."""

from argparse import Action, ArgumentError, ArgumentParser, Namespace

from adequacy import __version__
from adequacy.cli.inputs import add_input


class _Once(Action):
    """Keeping only the last of two values would drop the other silently."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: object, option_string: str | None = None
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            raise ArgumentError(self, "can be given only once")
        setattr(namespace, self.dest, values)


def shape(text: str) -> float | str:
    return text if text == "free" else float(text)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="adequacy", description="Which models do these matched pairs support?", allow_abbrev=False
    )
    top.add_argument("--version", action="version", version=f"adequacy {__version__}")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, text: str, *aliases: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=text, description=text, aliases=aliases, allow_abbrev=False)
        sub.register("action", None, _Once)
        sub.set_defaults(command=name, refuse=sub.error)
        return sub

    analyse = command(
        "analyse",
        "the size and scale of the effect, and every compatible (model, effect)",
        "analyze",
    )
    _add_shared(analyse, simulates=True)
    add_input(analyse, many=True)
    analyse.add_argument("--kind", help="times (default), measurements, counts or binary")
    analyse.add_argument("--models", type=names, metavar="A,B", help="the candidates (default: all for the kind)")
    analyse.add_argument("--shape", type=shape, help="the Weibull shape of times: a number (default: 1) or free")
    analyse.add_argument(
        "--n-resamples", type=int, metavar="N", help="the likelihood method's bootstrap samples (default: 199)"
    )
    analyse.add_argument(
        "--reference-time", type=float, metavar="T", help="with a free shape, the time that sets the effects' unit"
    )
    analyse.add_argument(
        "--csv", action="store_true", help="with several outcomes, print a row for each outcome and model"
    )
    analyse.add_argument(
        "--predict",
        type=float,
        action="append",
        metavar="LEVEL",
        help="the treated level at this control level (a rate is per unit of the data's own time); can be repeated",
    )
    analyse.add_argument("--report", metavar="FILE", help="write a self-contained HTML report")
    analyse.add_argument(
        "--plan", action="store_true", help="estimate the pairs needed to separate the compatible models"
    )

    simulate = command("simulate", "print simulated pairs as CSV")
    _add_seed(simulate)
    _add_scenario(simulate)
    simulate.add_argument("--n", type=int, required=True, help="the number of pairs")

    power = command("power", "the chance of excluding rival models, and the pairs needed")
    _add_shared(power, simulates=True)
    _add_scenario(power)
    power.add_argument("--n", type=int, nargs="+", help="give the power at these numbers of pairs")
    power.add_argument("--target", type=float, help="find the pairs that reach this power (default without --n: 0.8)")
    power.add_argument("--rivals", type=names, metavar="A,B", help="default: the other models of the kind")
    power.add_argument("--width", type=float, help="plan for a range of compatible lambda that is at most this wide")
    power.add_argument("--max-pairs", type=int, metavar="N", help="the most pairs that are feasible (default: 20000)")

    precision = command("precision", "the error variance from duplicate measurements")
    _add_shared(precision, simulates=False)
    add_input(precision, many=False)
    precision.add_argument(
        "--likelihood",
        help="conditional (default), marginal, profile, modified-profile, integrated, empirical-bayes or hierarchical",
    )
    precision.add_argument(
        "--prior", type=float, nargs=2, metavar=("MEAN", "SD"), help="of the true values, for integrated"
    )

    command("examples", "list the bundled data sets, or print one as CSV").add_argument("name", nargs="?")
    return top


def _add_seed(sub: ArgumentParser) -> None:
    sub.add_argument(
        "--seed", type=int, dest="rng", metavar="N", help="the random seed (default: 0; for simulate, a new one)"
    )


def _add_shared(sub: ArgumentParser, *, simulates: bool) -> None:
    if simulates:
        sub.add_argument("--method", help="auto (default), conditional, ks, balance or likelihood")
    sub.add_argument("--confidence-level", type=float, metavar="L", help="between 0 and 1 (default: 0.95)")
    if simulates:
        _add_seed(sub)
        sub.add_argument(
            "--n-simulations", type=int, metavar="N", help="simulated studies for each power (default: 500)"
        )
        sub.add_argument(
            "--n-jobs",
            type=int,
            metavar="N",
            help="workers; -1 for all cores (default: 1, or all for hundreds of outcomes)",
        )
    sub.add_argument("--json", action="store_true", help="print JSON instead of the summary")
    sub.add_argument("--plots", metavar="DIR", help="write each figure to this folder")
    sub.add_argument("--plot-format", choices=["png", "svg", "pdf"], help="default: png")


def _add_scenario(sub: ArgumentParser) -> None:
    sub.add_argument("model", help="the true model, such as multiplicative, additive or mean-additive")
    sub.add_argument(
        "--effect",
        type=float,
        required=True,
        help="psi, Delta or phi for times; else the ratio or difference (if negative: --effect=-1e-3)",
    )
    sub.add_argument("--spread", type=float, help="the standard deviation of the log pair effects (default: 1)")
    sub.add_argument("--level", type=float, help="the median pair effect (default: 1)")
    sub.add_argument("--lam", type=float, help="put the arms on the Box-Cox curve with this lambda")
    sub.add_argument(
        "--imbalance", type=float, metavar="SD", help="add an adjuster that is this much higher in the treated arm"
    )
    sub.add_argument("--reuse", type=int, metavar="N", help="use each control in this many sets")
    sub.add_argument("--clusters", type=int, metavar="N", help="deal the sets into this many clusters")
    sub.add_argument(
        "--competing", type=float, metavar="RATE", help="add a competing cause, as a multiple of the pair effect"
    )
    sub.add_argument("--shape", type=float, help="the Weibull shape of times (default: 1)")
    sub.add_argument("--censoring", type=float, help="the share of times censored (default: 0)")
    sub.add_argument(
        "--covariate", type=float, metavar="R", help="add a covariate with this correlation with the log pair effect"
    )
    sub.add_argument(
        "--sets", type=int, nargs=2, metavar=("T", "C"), help="treated and control members in a set (default: 1 1)"
    )
    sub.add_argument("--exposure", type=float, nargs=2, metavar=("T", "C"), help="each arm's exposure, for counts")
    sub.add_argument("--entry", type=float, metavar="T", help="sets come under observation at times up to this one")
    sub.add_argument("--resolution", type=float, help="round to this step")
    sub.add_argument("--rounding", help="nearest (default), down or up")
