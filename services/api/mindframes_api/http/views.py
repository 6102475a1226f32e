"""Recordings, moments and reels as several routes show them."""

from dataclasses import asdict
from datetime import UTC, datetime

from mindframes_api.catalog.records import JobRecord
from mindframes_api.http.schemas.reels import Moment, Moments, Reel
from mindframes_api.http.schemas.viewings import Recording
from mindframes_api.pipeline import job_graph
from mindframes_api.pipeline.job_records import message_of
from mindframes_api.server import Server


def recording_view(server: Server, recording: JobRecord) -> Recording:
    return Recording(
        **dict(server.jobs.work(recording)),
        live=message_of(recording).source if job_graph.is_live(recording) else None,
        summary=server.jobs.result(recording) if recording.status == "done" else None,
    )


def moments_view(server: Server, job: JobRecord) -> Moments:
    work = dict(server.jobs.work(job))
    if job.status != "done":
        return Moments(**work)
    described = server.jobs.result(job)
    moments, scores = described.selection.moments, described.selection.scores
    return Moments(
        **work,
        moments=[
            Moment(**asdict(moment), words=words)
            for moment, words in zip(moments, described.words, strict=True)
        ],
        caveats=described.caveats,
        model=scores.model,
        simulated=scores.simulated,
        trust=scores.trust,
    )


def reel_view(server: Server, reel: JobRecord) -> Reel:
    asked, shown, captions = (
        message_of(reel),
        moments_view(server, reel),
        job_graph.captions_of(server, reel.id),
    )
    if captions and captions.status == "done":
        for moment, described in zip(shown.moments, server.jobs.result(captions).moments, strict=True):
            moment.caption, moment.words = described["caption"], described["words"]
    return Reel(
        **dict(shown),
        created_at=datetime.fromtimestamp(reel.created_at, UTC),
        video_id=str(reel.video_id),
        viewing_id=reel.viewing_id,
        choice=asked.choice,
        format=asked.suffix.lstrip(".") if asked.source_id else None,
    )
