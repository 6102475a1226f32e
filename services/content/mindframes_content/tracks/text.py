"""Sentences to features."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from transformers import AutoModel, AutoTokenizer

from mindframes_content import models
from mindframes_content.batches import batched
from mindframes_content.tracks.encoder import unit_length
from mindframes_content.tracks.heads import Floats


def embed_texts(texts: Sequence[str]) -> Floats:
    """MiniLM's sentence vectors: the mean over the tokens, at unit length."""
    tokenizer, network = _load()
    sums = []
    for batch in batched(texts, 64):
        tokens = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
        states = network(**tokens).last_hidden_state
        sums.append((states * tokens["attention_mask"][..., None]).sum(1).numpy())
    return unit_length(np.concatenate(sums))


@cache
def _load() -> tuple[Any, Any]:
    # So small that the CPU in fp32 is quick enough.
    network = models.load_weights("text", AutoModel)
    return models.load("text", AutoTokenizer), network
