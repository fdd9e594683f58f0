"""The judge of the `judge` extra: whether it is installed, and which model it runs."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from threading import Lock
from typing import TYPE_CHECKING, Protocol

from recorder.claims.judge.weighing import Weighing, weigh
from recorder.model.advice import advice
from recorder.model.errors import InputError

if TYPE_CHECKING:
    from recorder.claims.judge.entailment import EntailmentModel


ENGLISH_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
_EXTRA = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_FOR_AGENT = "The judge's model cannot be loaded. Only the operator can mend that, so tell the user."


class Judge(Protocol):
    @property
    def name(self) -> str:
        """The model and the revision loaded."""

    def weigh(self, claim: str, passages: Sequence[str]) -> Weighing: ...


def installed_judge(language: str | None = None) -> Judge | None:
    """The judge for text in `language`, or else in English. Its model loads when it is first needed."""
    chosen = os.environ.get("RECORDER_JUDGE", "").strip()
    if chosen.lower() == "none":
        return None
    if all(map(find_spec, _EXTRA)):
        is_english = (language or "en").lower().partition("-")[0] == "en"
        return _judge(chosen or (ENGLISH_MODEL if is_english else MULTILINGUAL_MODEL))
    if chosen:
        raise InputError(
            advice(
                f"RECORDER_JUDGE names {chosen}, which needs the `judge` extra. Install it, or "
                "set RECORDER_JUDGE=none to check claims without a judge.",
                for_agent=_FOR_AGENT,
            )
        )
    return None


class _LocalJudge:
    def __init__(self, source: str) -> None:
        self._source = source
        self._model: EntailmentModel | None = None
        # A server's threads share one model, which is loaded once and uses every core.
        self._lock = Lock()

    @property
    def name(self) -> str:
        with self._lock:
            return self._loaded().name

    def weigh(self, claim: str, passages: Sequence[str]) -> Weighing:
        with self._lock:
            return weigh(claim, passages, self._loaded())

    def _loaded(self) -> "EntailmentModel":
        from recorder.claims.judge.entailment import EntailmentModel

        if self._model is None:
            try:
                self._model = EntailmentModel(self._source)
            except Exception as error:  # The hub client, safetensors and ONNX Runtime share no narrower base.
                cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
                raise InputError(
                    advice(
                        f"The judge's model {self._source} cannot be loaded: {cause}. "
                        "Name another model or a folder in RECORDER_JUDGE, or "
                        "set RECORDER_JUDGE=none to check claims without a judge.",
                        for_agent=_FOR_AGENT,
                    )
                ) from error
        return self._model


_judge = cache(_LocalJudge)
