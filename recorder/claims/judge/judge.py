"""The judge of the `judge` extra: whether it is installed, and which model it runs."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from threading import Lock
from typing import Protocol

from recorder.claims.judge.entailment import EntailmentModel
from recorder.claims.judge.weighing import Weighing, weigh
from recorder.model.errors import InputError

__all__ = ["Judge", "Weighing", "installed_judge"]

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_WAY_OUT = "set RECORDER_JUDGE=none to check claims without a judge"


class Judge(Protocol):
    @property
    def name(self) -> str:
        """The model and the revision loaded."""

    def weigh(self, claim: str, passages: Sequence[str]) -> Weighing: ...


def installed_judge() -> Judge | None:
    """The model loads when the judge is first asked for its name or a weighing."""
    chosen = os.environ.get("RECORDER_JUDGE", "").strip()
    if chosen.lower() == "none":
        return None
    if find_spec("transformers") and find_spec("torch"):
        return _judge(chosen or DEFAULT_MODEL)
    if chosen:
        raise InputError(
            f"RECORDER_JUDGE names {chosen}, which needs the `judge` extra. Install it, or {_WAY_OUT}."
        )
    return None


class _LocalJudge:
    def __init__(self, source: str) -> None:
        self._source = source
        self._model: EntailmentModel | None = None
        # A server's threads share one model, and its tokenizer is not safe to use from two at once.
        self._lock = Lock()

    @property
    def name(self) -> str:
        with self._lock:
            return self._loaded().name

    def weigh(self, claim: str, passages: Sequence[str]) -> Weighing:
        with self._lock:
            return weigh(claim, passages, self._loaded())

    def _loaded(self) -> EntailmentModel:
        if self._model is None:
            try:
                self._model = EntailmentModel(self._source)
            except Exception as error:  # The hub client, safetensors and torch share no narrower base.
                cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
                raise InputError(
                    f"The judge's model {self._source} cannot be loaded: {cause}. "
                    f"Name another model or a folder in RECORDER_JUDGE, or {_WAY_OUT}."
                ) from error
        return self._model


_judge = cache(_LocalJudge)
