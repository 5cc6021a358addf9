"""What each command does: arguments in, report out. Heavy imports wait until the arguments are parsed."""

import json
import sys
from argparse import Namespace
from typing import Any
lazy from importlib.resources import files

import adequacy as aq
from adequacy.cli import inputs
from adequacy.errors import InputError, require_choice
lazy from adequacy.report.figures import Drawable, save
lazy from adequacy.report.formats import count
lazy from adequacy.report.output import require_target
lazy from adequacy.results import Result


def run(args: Namespace) -> None:
    commands = {
        "analyse": _analyse,
        "simulate": _simulate,
        "power": _power,
        "precision": _precision,
        "examples": _examples,
    }
    commands[args.command](args)


def _every_given(args: Namespace) -> dict[str, Any]:
    """For a command that reads no input, and so hands the library every option but its own."""
    own = {"command", "refuse", "line", "json", "plots", "plot_format"}
    return inputs.given(args, (name for name in vars(args) if name not in own))


def _show(args: Namespace, result: Result) -> None:
    print(_json(result.to_dict()) if args.json else result.summary())


def _json(record: object) -> str:
    return json.dumps(record, indent=2, allow_nan=False)


def _save_plots(args: Namespace, result: Drawable) -> None:
    if args.plots is not None:
        saved = save(result, args.plots, args.plot_format or "png", inputs.source(args))
        print(f"Wrote {count(len(saved), 'figure')} to {args.plots}", file=sys.stderr)


def _analyse(args: Namespace) -> None:
    names = ["kind", "models", "method", "shape", "reference_time", "confidence_level", "rng", "n_resamples", "n_jobs"]
    options = inputs.given(args, names)
    if args.example in aq.datasets.EXAMPLES and not args.models:
        options.setdefault("kind", aq.datasets.EXAMPLES[args.example].kind)
    if args.report is not None:
        target = require_target(args.report, inputs.source(args))
        if target.suffix.lower() not in ("", ".html", ".htm"):
            raise InputError("The report is HTML, so name it .html. For a PDF, print it from a browser.")
    (_analyse_many if inputs.wants_many(args) else _analyse_one)(args, options)
    if args.report is not None:
        print(f"Wrote {args.report}", file=sys.stderr)


def _analyse_one(args: Namespace, options: dict[str, Any]) -> None:
    if args.csv:
        raise InputError("--csv is for several outcomes (--by, or --outcome repeated). For one, use --json.")
    result = aq.analyse(inputs.read_one(args), **options)
    plan = None
    if args.plan and result.findings.leading:
        plan = aq.power(result, **inputs.given(args, ["n_simulations", "rng", "n_jobs"]))
    elif args.plan:
        print("No model is compatible, so there is no truth to plan from.", file=sys.stderr)
    if args.json:
        print(_json(result.to_dict(args.predict) | ({"plan": plan.to_dict()} if plan else {})))
    else:
        print(result.summary(args.predict) + (f"\n\n{plan}" if plan else ""))
    if args.report is not None:
        result.to_html(args.report, command=args.line, predict=args.predict)
    _save_plots(args, result)
    if plan and plan.rivals:
        _save_plots(args, plan)


def _analyse_many(args: Namespace, options: dict[str, Any]) -> None:
    if args.plan or args.predict:
        raise InputError("--plan and --predict take one outcome at a time. Give --outcome once, and leave out --by.")
    if args.csv and args.json:
        raise InputError("Choose one of --csv and --json.")
    outcomes: Any = inputs.read(args)
    options.setdefault("n_jobs", -1 if len(outcomes) > _WORTH_WORKERS else 1)
    many = aq.analyse_many(outcomes, **options)
    if not many.results:
        raise InputError(f"No outcome could be analysed. {many.labels[0]}: {many.errors[many.labels[0]]}")
    if args.csv:
        print(many.to_csv(), end="")
    else:
        _show(args, many)
    if args.report is not None:
        many.to_html(args.report, command=args.line)
    _save_plots(args, many)


# Starting workers takes about as long as this many small analyses.
_WORTH_WORKERS = 200


def _simulate(args: Namespace) -> None:
    frame = aq.simulate(**_every_given(args)).to_frame()
    frame.to_csv(sys.stdout, index=False, lineterminator="\n", float_format="%.15g" if args.resolution else None)


def _power(args: Namespace) -> None:
    result = aq.power(**_every_given(args))
    _show(args, result)
    _save_plots(args, result)


def _precision(args: Namespace) -> None:
    result = aq.precision(inputs.read_one(args), **inputs.given(args, ["likelihood", "prior", "confidence_level"]))
    _show(args, result)
    _save_plots(args, result)


def _examples(args: Namespace) -> None:
    examples = aq.datasets.EXAMPLES
    if args.name:
        example = examples[require_choice(args.name, examples, "example")]
        print(files(aq.datasets).joinpath(example.file).read_text(), end="")
        return
    for name, example in examples.items():
        print(f"{name} ({example.kind})\n    {example.about}\n    {example.credit}")
