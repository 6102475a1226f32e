"""SmolVLM, decoded as one stream or as two whose next-word probabilities are averaged."""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from PIL.Image import Image, Resampling
from transformers import AutoModelForImageTextToText, AutoTokenizer, DynamicCache

from mindframes_content import models
from mindframes_content.captions.adapter import UNADAPTED, Adapter
from mindframes_content.captions.vocabulary import EMOTION_OF, INSULTS, OPINIONS

# SmolVLM's chat template around one unsplit tile. The stock opening is written for it, and left out.
BEFORE_PICTURE = "<|im_start|>User:<fake_token_around_image><global-img>"
QUESTION = "What is shown in this picture? Answer in one sentence."
AFTER_PICTURE = f"<fake_token_around_image>{QUESTION}<end_of_utterance>\nAssistant: The image shows"
MAX_TOKENS = 36
NOT_FACTS = INSULTS | OPINIONS | frozenset(EMOTION_OF)
_SENTENCE_END = re.compile(r"""([a-z]{2}|["')])[.!?]"?$|\n""")  # not "Dr." or "U.S."


@dataclass(frozen=True)
class Stream:
    """One voice in the vote. All streams share the captioner's word embedding."""

    weight: float = 1.0
    adapter: Adapter = UNADAPTED
    barred: frozenset[str] = NOT_FACTS


@dataclass(frozen=True)
class Draft:
    words: tuple[str, ...]  # with their punctuation, and no full stop
    certainty: tuple[float, ...]  # the probability with which each was begun


class Captioner:
    def __init__(self) -> None:
        self.network = models.load_network("caption", AutoModelForImageTextToText)
        self.tokenizer = models.load("caption", AutoTokenizer)
        self.decoder = self.network.model.text_model
        self._barred: dict[frozenset[str], list[int]] = {}
        self._turn = threading.Lock()  # an adapter changes the one decoder for as long as it is applied

    def see(self, pictures: Iterable[Image]) -> Any:
        """Each picture as the tokens that the decoder reads: (n_pictures, 64, width)."""
        model, side = self.network.model, self.network.config.vision_config.image_size
        seen = []
        for picture in pictures:
            pixels = torch.tensor(np.array(picture.resize((side, side), Resampling.BICUBIC)))
            pixels = (pixels.permute(2, 0, 1)[None] / 127.5 - 1).to(model.device, model.dtype)
            seen.append(model.connector(model.vision_model(pixel_values=pixels).last_hidden_state))
        return torch.cat(seen)

    def tokens_of(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def embedded(self, tokens: Any) -> Any:
        return self.decoder.embed_tokens(torch.as_tensor(tokens, device=self.decoder.device))

    def prompt(self, seen: Any) -> Any:
        before, after = (
            self.embedded([self.tokens_of(text)] * len(seen)) for text in (BEFORE_PICTURE, AFTER_PICTURE)
        )
        return torch.cat([before, seen, after], dim=1)

    def probabilities(self, stream: Stream, inputs: Any, *, last: int = 1, memory: Any = None) -> Any:
        """Of the token after each of the `last` inputs: (n_captions, last, n_tokens)."""
        with self._turn, stream.adapter.applied_to(self.decoder):
            states = self.decoder(inputs_embeds=inputs, cache=memory, use_cache=memory is not None)
        logits = self.network.lm_head(states.last_hidden_state[:, -last:]).float()
        logits[..., self._tokens_for(stream.barred)] = -torch.inf
        return logits.softmax(-1)

    def write(self, seen: Any, streams: Sequence[Stream] = (Stream(),)) -> list[Draft]:
        """One sentence for each picture, always taking the token with the highest weighted probability."""
        active_streams = [(stream, DynamicCache()) for stream in streams if stream.weight > 0]
        written: list[list[tuple[int, float]]] = [[] for _ in seen]
        unfinished = set(range(len(seen)))
        with torch.inference_mode():
            inputs = self.prompt(seen)
            for _ in range(MAX_TOKENS):
                votes = [
                    stream.weight * self.probabilities(stream, inputs, memory=memory)
                    for stream, memory in active_streams
                ]
                certainty, tokens = torch.stack(votes).sum(0).max(-1)
                for row in list(unfinished):
                    written[row].append((int(tokens[row]), float(certainty[row])))
                    if self._has_ended([token for token, _ in written[row]]):
                        unfinished.remove(row)
                if not unfinished:
                    break
                inputs = self.embedded(tokens)
        return [self._draft(steps, cut_short=row in unfinished) for row, steps in enumerate(written)]

    def _has_ended(self, tokens: list[int]) -> bool:
        return tokens[-1] == self.tokenizer.eos_token_id or bool(
            _SENTENCE_END.search(self.tokenizer.decode(tokens))
        )

    def _draft(self, steps: Sequence[tuple[int, float]], *, cut_short: bool) -> Draft:
        tokens = [token for token, _ in steps]
        words: list[str] = []
        certainties: list[float] = []
        for count, (_, certainty) in enumerate(steps, 1):
            words = self.tokenizer.decode(tokens[:count], skip_special_tokens=True).split()
            certainties += [certainty] * (len(words) - len(certainties))
        if cut_short:  # end on the last whole clause
            words = words[
                : max((at + 1 for at, word in enumerate(words) if word.endswith(",")), default=len(words))
            ]
        words[-1:] = [word.rstrip(".,:;") for word in words[-1:]]
        return Draft(tuple(words), tuple(certainties[: len(words)]))

    def _tokens_for(self, words: frozenset[str]) -> list[int]:
        """Only of words that are one token: the first of several would bar other words with it."""
        if words not in self._barred:
            spellings = (self.tokens_of(f" {word}") for word in words)
            self._barred[words] = [tokens[0] for tokens in spellings if len(tokens) == 1]
        return self._barred[words]


@cache
def load_captioner() -> Captioner:
    return Captioner()
