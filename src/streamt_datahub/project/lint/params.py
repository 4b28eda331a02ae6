"""A param that looks meant as something else, or that holds more or less than was meant."""

from itertools import islice

from streamt_datahub.documents.fields import Fields, intended_key
from streamt_datahub.project import keys
from streamt_datahub.project.lint.text import check_inner_text

# Comparing each param with each variable would cost their product.
_COMPARED = 50


def check_params(model: Fields, variables: frozenset[str]) -> None:
    """Models often share one set of params, so an unused one is no fault in itself."""
    params = model.get("params", dict) or {}
    for node in islice(params.values(), _COMPARED):
        check_inner_text(model, node, "params")
    unused = list(islice((key for key in params if key not in variables), _COMPARED))
    unset = tuple(variables.difference(params)) if unused and len(variables) <= _COMPARED else ()
    for key in unused:
        if key in keys.MODEL.read and key not in model.members:
            problem = f"the macro never uses the param '{key}'; it is probably indented too far"
            model.warn(problem, params[key])
        elif len(key) > 2 and intended_key(key, unset):
            problem = "the macro never uses a param whose name is nearly that of a variable"
            model.warn(f"{problem}; check its spelling", params[key])
