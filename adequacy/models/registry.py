"""Finding models and kinds of outcome by name."""

from collections.abc import Iterable

from adequacy.errors import InputError, require_choice
from adequacy.models.base import Model
from adequacy.models.binary import Binary
from adequacy.models.counts import Counts
from adequacy.models.kinds import Kind
from adequacy.models.measurements import Measurements
from adequacy.models.times import Times

KINDS = {kind.name: kind for kind in (Times(), Measurements(), Counts(), Binary())}
BUILT_IN = {model.name: model for kind in KINDS.values() for model in (*kind.models, *kind.distribution_free)}

type Models = str | Model | Iterable[str | Model] | None


def find_model(model: str | Model) -> Model:
    if not isinstance(model, Model):
        return BUILT_IN[require_choice(model, BUILT_IN, "model")]
    if not isinstance(getattr(model, "name", None), str):
        raise InputError(f"The model class {type(model).__name__} needs a name.")
    require_choice(model.kind, KINDS, "kind")
    return model


def choose_models(models: Models, kind: str | None) -> tuple[Kind, tuple[Model, ...]]:
    """The kind of outcome and its candidate models. Either can be left for the other to settle."""
    if kind is not None:
        require_choice(kind, KINDS, "kind")
    if models is None:
        models = KINDS[kind or "times"].models
    listed = models if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    chosen = tuple(map(find_model, listed))
    if not chosen or len({model.name for model in chosen}) < len(chosen):
        raise InputError("Give at least one model, and each model once.")
    kind = kind or chosen[0].kind
    for model in chosen:
        if model.kind != kind:
            valid = ", ".join(other.name for other in BUILT_IN.values() if other.kind == kind)
            raise InputError(f"{model.name!r} is a model for {model.kind}. The models for {kind} are: {valid}.")
    return KINDS[kind], chosen
