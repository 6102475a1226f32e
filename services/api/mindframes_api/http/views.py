"""Recordings, moments and reels as several routes show them."""

from datetime import UTC, datetime
from typing import Any

from mindframes_api.catalog import jobs as job_rows
from mindframes_api.catalog.records import JobRecord
from mindframes_api.http.schemas.reels import Moment, Reel
from mindframes_api.http.schemas.viewings import Recording
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.job_records import message_of
from mindframes_api.pipeline.scheduling.jobs import Outcome
from mindframes_api.pipeline.server import Server
from mindframes_shared.contracts.content import Captions


def recording_view(server: Server, recording: JobRecord) -> Recording:
    return recording_from(server.jobs.outcome(recording))


def recording_from(outcome: Outcome) -> Recording:
    source = message_of(outcome.record).source if job_graph.is_live(outcome.record) else None
    return Recording(**outcome.work, live=source, summary=outcome.result)


def moments_fields(outcome: Outcome) -> dict[str, Any]:
    """Those of `Moments`."""
    if not outcome.is_done:
        return dict(outcome.work)
    described = outcome.result
    scores, spoken = (
        described.selection.scores,
        zip(described.selection.moments, described.words, strict=True),
    )
    return {
        **outcome.work,
        "moments": [Moment(**_fields(moment), words=words) for moment, words in spoken],
        "caveats": described.caveats,
        "model": scores.model,
        "simulated": scores.simulated,
        "trust": scores.trust,
    }


def _fields(stored: Any) -> dict[str, Any]:
    """`vars` lacks those that were added since it was stored, and `asdict` is slow."""
    return {name: getattr(stored, name) for name in stored.__dataclass_fields__}


def reel_view(server: Server, reel: JobRecord) -> Reel:
    return reels_from(server, [server.jobs.outcome(reel)])[0]


def reels_from(server: Server, outcomes: list[Outcome]) -> list[Reel]:
    jobs = job_rows.captions_of_each(server.catalog, [one.record.id for one in outcomes if one.is_done])
    captions = {one.record.parent_id: one.result for one in server.jobs.outcomes(list(jobs.values()))}
    return [_reel(one, captions.get(one.record.id)) for one in outcomes]


def _reel(outcome: Outcome, captions: Captions | None) -> Reel:
    record, asked = outcome.record, message_of(outcome.record)
    reel = Reel(
        **moments_fields(outcome),
        created_at=datetime.fromtimestamp(record.created_at, UTC),
        video_id=str(record.video_id),
        viewing_id=record.viewing_id,
        choice=asked.choice,
        format=asked.suffix.lstrip(".") if asked.source_id else None,
    )
    for moment, described in zip(reel.moments, captions.moments if captions else (), strict=False):
        moment.caption, moment.words = described["caption"], described["words"]
    return reel
