"""A whole model as plain data, for JSON. Reading it checks everything, as for any user's input."""

from typing import Any

from ..errors import InputError
from ..model import Model

_KINDS: dict[str, Any] = {
    "name": str,
    "provenance": str,
    "beta": int | float | None,
    "genes": list,
    "medium": list,
    "edges": list,
    "logic": dict,
    "fixed": dict,
    "cell_types": dict,
    "predicted": dict,
}


def to_data(model: Model) -> dict[str, Any]:
    """Return the arguments of `Model.from_edges` that rebuild a model."""
    types = model.named_states(predicted=False)
    return {
        "name": model.name,
        "provenance": model.provenance,
        "beta": model.beta,
        "genes": list(model.genes),
        "medium": list(model.medium),
        "edges": model.edges.to_numpy().tolist(),
        "logic": model.logic,
        "fixed": model.fixed,
        "cell_types": types,
        "predicted": {name: on for name, on in model.named_states().items() if name not in types},
    }


def from_data(data: Any) -> Model:
    """Rebuild a model."""
    return Model.from_edges(**check_fields("model", data, _KINDS))


def check_fields(what: str, data: Any, kinds: dict[str, Any]) -> dict[str, Any]:
    """Return a dict, if it has just these fields and each is of its kind."""
    if not isinstance(data, dict) or data.keys() != kinds.keys():
        raise InputError(f"The {what} must have the fields {', '.join(kinds)}.")
    for name, kind in kinds.items():
        if not isinstance(data[name], kind):
            raise InputError(f"The {what}'s {name} is of the wrong kind.")
    return data
