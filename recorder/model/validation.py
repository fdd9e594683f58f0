"""Validates what users write, with messages that say how to mend it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic_core import ErrorDetails

from recorder.model.errors import InputError

_MOST_CHOICES = 30
Model = TypeVar("Model", bound=BaseModel)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def suggestion(typed: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = get_close_matches(typed.lower().replace("-", "_"), choices, n=1)
    return f" Did you mean {close[0]!r}?" if close else f" Choose from: {', '.join(choices[:_MOST_CHOICES])}."


def validated(model: type[Model], data: Any, source: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = " ".join(_explain(model, problem) for problem in error.errors()[:10])
        raise InputError(f"{source} is not valid. {problems}") from None


def _explain(model: type[BaseModel], problem: ErrorDetails) -> str:
    path = problem["loc"]
    place = ".".join(str(step + 1 if isinstance(step, int) else step) for step in path)
    if problem["type"] != "extra_forbidden":
        message = problem["msg"].removeprefix("Value error, ")
        return f"{place}: {message}." if place else f"{message}."
    for step in path[:-1]:
        if isinstance(step, str):
            model = _table(model, step) or model
    keys = list(model.model_fields)
    for name in model.model_fields:  # a key that belongs in a table
        if (inner := _table(model, name)) and path[-1] in inner.model_fields:
            return f"Unknown key {place!r}. Did you mean '{name}.{path[-1]}'?"
    return f"Unknown key {place!r}.{suggestion(str(path[-1]), keys)}"


def _table(model: type[BaseModel], field: str) -> type[BaseModel] | None:
    """The model of a field that is a table of its own, or None for a plain value."""
    annotation = model.model_fields[field].annotation if field in model.model_fields else None
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)
