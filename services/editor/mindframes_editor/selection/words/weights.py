"""The numbers that were learnt from transcripts. `python -m bench.fit_words` writes them.

They were fitted on the AMI Meeting Corpus (Carletta and colleagues, CC BY 4.0), and use only common words.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

PATH = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Weights:
    sentence_bias: float
    sentence_starts: dict[str, float]  # log odds for each of `sentences.contexts`
    measures: dict[str, float]  # for each of `worth.MEASURES`
    wording: dict[str, float]  # for each key of `worth.wording`


@cache
def weights() -> Weights:
    return msgspec.json.decode(PATH.read_bytes(), type=Weights)
