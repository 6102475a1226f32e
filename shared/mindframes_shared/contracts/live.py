"""A live recording's flow: API -[packets]-> ingest -[samples]-> dsp -[features]-> classifier -> editor.

Nothing here has to arrive. What must not be lost is in the store, and the rest only keeps a display fresh.
"""

import msgspec

from mindframes_shared.contracts.messages import Provisional
from mindframes_shared.contracts.recordings import ScoreViewing
from mindframes_shared.contracts.reels import ChooseMoments
from mindframes_shared.domain.eeg.recording import Block
from mindframes_shared.domain.timeline import Scores

SCORE_EVERY_S = 10
FEATURES = "provisional"  # in the recording's folder: the older ones of those that provisional scores use


class Relayed(msgspec.Struct, tag=True, frozen=True, array_like=True):
    """Whole frames of one run of a relay, as soon as the API has them; or none, to announce a chunk."""

    job_id: str
    run: int
    start: int  # of the frames, in the run's bytes
    frames: bytes
    stored: int  # how many of the run's bytes are in the store


class Stopped(msgspec.Struct, tag=True, frozen=True, array_like=True):
    """The catalog has the stop, so every chunk that will ever be acknowledged is in the store."""

    job_id: str


class Origin(msgspec.Struct, frozen=True, array_like=True):
    unix_s: float  # of recording time 0, as far as it is known while the recording goes on
    simulated: bool


class LiveSamples(Provisional, frozen=True, kw_only=True):
    QUEUE = "live-samples"

    topic: str
    origin: Origin
    block: Block  # of one second


class LiveFeatures(Provisional, frozen=True, kw_only=True):
    QUEUE = "live-features"

    origin: Origin
    start_s: float
    row: bytes  # of `FEATURES_DTYPE`; it is only passed along until there are many to score


class ScoreLive(Provisional, frozen=True, kw_only=True):
    """What only the API knows: the log and the settings, as the final jobs would get them now."""

    QUEUE = "live-scoring"

    topic: str
    sent_s: float
    scoring: ScoreViewing
    choosing: ChooseMoments | None  # when it is time to cut ahead


class CutAhead(Provisional, frozen=True, kw_only=True):
    """Fill the cache with the pieces that the default reel would need if the viewing ended now."""

    QUEUE = "cutting-ahead"

    sent_s: float
    choosing: ChooseMoments
    scores: Scores
