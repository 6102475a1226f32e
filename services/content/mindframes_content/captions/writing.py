"""A plain and an emotional caption for each picture."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from PIL.Image import Image

from mindframes_content.batches import batched
from mindframes_content.captions import mood
from mindframes_content.captions.adapter import Adapter
from mindframes_content.captions.captioner import NOT_FACTS, Stream, load_captioner
from mindframes_content.captions.vocabulary import INSULTS, JUDGEMENTS, PEOPLE, without_words
from mindframes_content.tracks.heads import ADAPTER_NAMES, Floats, head_path, load_head

BATCH_SIZE = 8


@dataclass(frozen=True)
class Caption:
    text: str
    plain: str


def write_captions(pictures: Iterable[Image], features: Floats, weight: float) -> Iterator[Caption]:
    """`features` has a row for each picture: SigLIP's, of the moment that it stands for."""
    captioner = load_captioner()
    for batch in batched(zip(pictures, features, strict=True), BATCH_SIZE):
        seen = captioner.see(picture for picture, _ in batch)
        yield from captions_of(seen, [row for _, row in batch], weight)


def captions_of(seen: Any, features: Sequence[Floats], weight: float) -> list[Caption]:
    captioner = load_captioner()
    if all(head_path(name).exists() for name in ADAPTER_NAMES):
        fact, emotion = (Adapter.from_head(load_head(name), captioner.decoder) for name in ADAPTER_NAMES)
        drafts = captioner.write(seen, [Stream(1, fact)])
        mixed = captioner.write(seen, trained_streams(fact, emotion, weight)) if weight else drafts
        emotional: list[Sequence[str]] = [draft.words for draft in mixed]
    else:
        drafts = captioner.write(seen)
        pairs = zip(drafts, features, strict=True)
        emotional = [_with_mood(draft.words, draft.certainty, row, weight) for draft, row in pairs]
    captions = []
    for draft, words in zip(drafts, emotional, strict=True):
        plain = _sentence(draft.words, NOT_FACTS)
        captions.append(Caption(plain if tuple(words) == draft.words else _sentence(words, INSULTS), plain))
    return captions


def trained_streams(fact: Adapter, emotion: Adapter, weight: float) -> list[Stream]:
    return [Stream(1 - weight, fact), Stream(weight, emotion, INSULTS)]


def _with_mood(
    words: Sequence[str], certainty: Sequence[float], features: Floats, weight: float
) -> list[str]:
    valence, arousal = (float(load_head(name).predict(features)) for name in ("valence", "arousal"))
    offered = mood.proposals(words, valence, arousal, features)
    return mood.vote(words, certainty, offered, weight * mood.strength(valence, arousal))


def _sentence(words: Sequence[str], barred: frozenset[str]) -> str:
    """Decoding bars only the words that are one token, and cannot see whom an adjective will describe."""
    text = without_words(without_words(" ".join(words), barred), JUDGEMENTS, before=PEOPLE)
    ending = "" if not text or text.endswith(('."', "!", "?")) else "."
    return f"{text[:1].upper()}{text[1:]}{ending}"
