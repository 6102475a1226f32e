"""SigLIP's text half, which puts words where it puts the pictures that they describe."""

from collections.abc import Sequence

import numpy as np
from transformers import PreTrainedTokenizerFast, SiglipTextModel

from mindframes_content import models
from mindframes_content.batches import batched
from mindframes_content.captions.vocabulary import WORDS
from mindframes_content.tracks.encoder import unit_length
from mindframes_content.tracks.heads import Floats, Head


def embed_as_pictures(texts: Sequence[str]) -> Floats:
    tokenizer = models.load("picture", PreTrainedTokenizerFast)
    network = models.load_network("picture", SiglipTextModel)
    vectors = []
    for batch in batched((text.lower() for text in texts), 32):
        # It was trained on texts padded to 64 tokens, with no mask, and reads the last position.
        tokens = tokenizer(batch, padding="max_length", truncation=True, max_length=64, return_tensors="pt")
        vectors.append(network(tokens.input_ids.to(network.device)).pooler_output.float().cpu().numpy())
    return unit_length(np.concatenate(vectors))


def emotion_directions() -> Head:
    """Gives, for each emotion word, how much better it fits a picture than the average such word does."""
    vectors = embed_as_pictures([f"a {word} photo" for word in WORDS])
    return Head.linear((vectors - vectors.mean(0)).T)
