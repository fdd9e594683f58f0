"""An entailment model from the Hugging Face hub or a folder, run on this computer."""

import hashlib
from pathlib import Path


class EntailmentModel:
    def __init__(self, source: str) -> None:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
        from transformers.utils import cached_file

        folder = Path(source).expanduser()
        if folder.is_dir():
            source, revision = str(folder), None
            self.name = f"{folder.resolve().name}@sha256:{_digest(folder)}"
        else:
            # The hub's cache names each snapshot by its commit. Loading that commit keeps the name true.
            revision = Path(str(cached_file(source, "config.json"))).parent.name
            self.name = f"{source}@{revision}"
        self._tokenizer = AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
        self._model, loading = AutoModelForSequenceClassification.from_pretrained(
            source,
            revision=revision,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32,
            output_loading_info=True,
        )
        if loading["missing_keys"]:
            raise ValueError("some of its weights are missing, and would be filled in at random")
        labels = {label.lower(): index for index, label in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise ValueError(f"it has no label 'entailment', only {', '.join(labels)}")
        self._entailment = labels["entailment"]
        self._most_tokens = min(self._tokenizer.model_max_length, self._model.config.max_position_embeddings)

    def fits(self, evidence: str, statement: str) -> bool:
        return bool(len(self._tokenizer(evidence, statement, verbose=False).input_ids) <= self._most_tokens)

    def entailment(self, evidence: str, statement: str) -> float:
        import torch

        with torch.inference_mode():
            logits = self._model(**self._tokenizer(evidence, statement, return_tensors="pt")).logits
        if not logits.isfinite().all():
            return 0.0
        return float(logits[0].softmax(-1)[self._entailment])


def _digest(folder: Path) -> str:
    """A folder has no revision, so its weights, configuration and tokenizer stand for one."""
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*.safetensors"), *folder.glob("*.json")]):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
