"""An entailment model from the Hugging Face hub or a folder, run on this computer by ONNX Runtime."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Encoding, Tokenizer

from recorder.claims.judge.deberta import Deberta, Floats, is_deberta_v3

_MOST_TOKENS = 512
_ERRORS_ONLY = 3


class EntailmentModel:
    def __init__(self, source: str) -> None:
        files = _Files(source)
        config = json.loads(files.path("config.json").read_bytes())
        labels = {label.lower(): int(index) for index, label in config.get("id2label", {}).items()}
        if "entailment" not in labels:
            raise ValueError(f"it has no label 'entailment', only {', '.join(labels) or 'unnamed ones'}")
        self._entailment = labels["entailment"]
        self._most_tokens = min(config.get("max_position_embeddings", _MOST_TOKENS), _MOST_TOKENS)
        self._tokenizer = Tokenizer.from_file(str(files.path("tokenizer.json"))).compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _ERRORS_ONLY
        # Threads that spin while they wait would take the cores from a capture that runs beside the judge.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._logits: Callable[[Encoding], Floats]
        if is_deberta_v3(config):
            deberta = Deberta(config, files.path("model.safetensors"), options)
            self._logits = lambda text: deberta.logits(text.ids)
        else:
            self._logits = _Exported(files.path("onnx/model.onnx"), options).logits
        self.name = files.name()

    def fits(self, evidence: str, statement: str) -> bool:
        return len(self._encoded(evidence, statement).ids) <= self._most_tokens

    def entailment(self, evidence: str, statement: str) -> float:
        logits = self._logits(self._encoded(evidence, statement))
        if not np.isfinite(logits).all():
            return 0.0
        odds = np.exp(logits - logits.max())
        return float(odds[self._entailment] / odds.sum())

    def _encoded(self, evidence: str, statement: str) -> Encoding:
        """Evidence that is cut short may lose its exception, and "[SEP]" on a page is only text."""
        return self._tokenizer.encode(
            (evidence, statement), encode_special_tokens=True, padding=None, truncation=None
        )


class _Exported:
    """A model of any other architecture, from the ONNX file that it comes with."""

    def __init__(self, path: Path, options: onnxruntime.SessionOptions) -> None:
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def logits(self, text: Encoding) -> Floats:
        known = {
            "input_ids": text.ids,
            "attention_mask": text.attention_mask,
            "token_type_ids": text.type_ids,
        }
        inputs = {node.name: np.array([known[node.name]], np.int64) for node in self._session.get_inputs()}
        return np.asarray(self._session.run(None, inputs)[0][0], np.float32)


class _Files:
    """The files of one revision of a model."""

    def __init__(self, source: str) -> None:
        self._source, self._folder, self._used = source, Path(source).expanduser(), list[Path]()
        # The hub's cache names each snapshot by its commit. Loading that commit keeps the name true.
        self._revision = (
            None if self._folder.is_dir() else Path(hf_hub_download(source, "config.json")).parent.name
        )

    def path(self, name: str) -> Path:
        if self._revision:
            return Path(hf_hub_download(self._source, name, revision=self._revision))
        if not (path := self._folder / name).is_file():
            raise ValueError(f"it has no file {name}")
        self._used.append(path)
        return path

    def name(self) -> str:
        """A folder has no revision, so the files that were loaded stand for one."""
        if self._revision:
            return f"{self._source}@{self._revision}"
        digest = hashlib.sha256()
        for path in self._used:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return f"{self._folder.resolve().name}@sha256:{digest.hexdigest()}"
