"""Two-stage training of the caption streams (Wang, Tang, Li and Cheng 2022)."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import torch

from mindframes_content.batches import batched
from mindframes_content.captions.adapter import Adapter
from mindframes_content.captions.captioner import Stream, load_captioner
from mindframes_content.captions.writing import trained_streams
from mindframes_content.training.features import sample_picture
from mindframes_content.training.samples import Sample
from mindframes_shared.runtime.progress import Progress, ignore, share_of, with_progress

LEARNING_RATE = 2e-3
BATCH_SIZE = 8
_FLOOR = 1e-9  # a barred word has no probability, and no logarithm

Example = tuple[Any, list[int]]  # a picture as the captioner saw it, and its caption's tokens


@dataclass(frozen=True)
class TrainedStreams:
    fact: Adapter
    emotion: Adapter
    fact_losses: list[float]  # nats a token, for each epoch of the first stage
    emotion_losses: list[float]  # and of the second


def train_streams(samples: Sequence[Sample], epochs: int, progress: Progress = ignore) -> TrainedStreams:
    """First the fact stream on factual captions; then it and a copy of it, together, on emotional ones."""
    captioner = load_captioner()
    pictures = with_progress(map(sample_picture, samples), len(samples), share_of(progress, 0, 3))
    pairs = list(zip(captioner.see(pictures), samples, strict=True))
    factual = [(seen, _tokens(text)) for seen, sample in pairs for text in sample.captions]
    emotional = [(seen, _tokens(text)) for seen, sample in pairs for text in sample.emotional_captions]

    fact = Adapter.blank(captioner.decoder)

    def fact_loss(batch: list[Example]) -> Any:
        return _surprise(_chances(Stream(1, fact), batch))

    fact_losses = _optimise(fact.matrices, fact_loss, factual, epochs, share_of(progress, 1, 3))
    emotion, shuffler = fact.copy(), random.Random(1)

    def joint_loss(batch: list[Example]) -> Any:
        # The emotion stream also answers for itself, so that it writes whole sentences at any weight.
        of_fact, of_emotion = (_chances(stream, batch) for stream in trained_streams(fact, emotion, 0.5))
        # And the fact stream keeps rehearsing facts, or a weight of 0 would no longer give them plain.
        rehearsal = fact_loss(shuffler.sample(factual, min(len(batch), len(factual))))
        return (_surprise((of_fact + of_emotion) / 2) + _surprise(of_emotion) + rehearsal) / 3

    both = fact.matrices + emotion.matrices
    emotion_losses = _optimise(both, joint_loss, emotional, epochs, share_of(progress, 2, 3))
    return TrainedStreams(fact, emotion, fact_losses, emotion_losses)


def _tokens(caption: str) -> list[int]:
    """As the captioner would go on after "The image shows"."""
    return load_captioner().tokens_of(f" {caption[:1].lower()}{caption[1:].rstrip('. ')}.")


def _chances(stream: Stream, batch: list[Example]) -> Any:
    """The probability that the stream gives to each token of each caption, in one flat tensor."""
    captioner = load_captioner()
    captions = [torch.tensor(tokens, device=captioner.decoder.device) for _, tokens in batch]
    targets = torch.nn.utils.rnn.pad_sequence(captions, batch_first=True, padding_value=-1)
    tokens = targets.clamp(min=0)
    prompt = captioner.prompt(torch.stack([seen for seen, _ in batch]))
    inputs = torch.cat([prompt, captioner.embedded(tokens[:, :-1])], dim=1)
    probabilities = captioner.probabilities(stream, inputs, last=tokens.shape[1])
    return probabilities.gather(-1, tokens[..., None])[..., 0][targets >= 0]


def _surprise(chances: Any) -> Any:
    return -(chances + _FLOOR).log().mean()


def _optimise(
    matrices: Sequence[Any],
    loss_of: Callable[[list[Example]], Any],
    examples: list[Example],
    epochs: int,
    progress: Progress,
) -> list[float]:
    optimizer = torch.optim.AdamW(matrices, lr=LEARNING_RATE)
    shuffler = random.Random(0)
    means = []
    for epoch in range(epochs):
        shuffled = shuffler.sample(examples, len(examples))
        losses = []
        for batch in batched(
            with_progress(shuffled, len(examples), share_of(progress, epoch, epochs)), BATCH_SIZE
        ):
            optimizer.zero_grad()
            loss = loss_of(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(matrices, 1.0)
            optimizer.step()
            losses.append(loss.item())
        means.append(round(fmean(losses), 4))
    return means
