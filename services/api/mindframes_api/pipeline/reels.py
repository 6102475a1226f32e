"""Asking for reels, of one viewing or of a video's audience."""

from contextlib import suppress
from dataclasses import replace

import msgspec

from mindframes_api.catalog import jobs as job_rows
from mindframes_api.catalog import viewings
from mindframes_api.catalog.records import JobRecord, VideoRecord, ViewingRecord
from mindframes_api.pipeline import job_graph, training_data
from mindframes_api.pipeline.errors import ConflictError, TooManyError
from mindframes_api.pipeline.job_records import Scope, message_of
from mindframes_api.pipeline.server import Server
from mindframes_shared.contracts.learning import CompareAudience
from mindframes_shared.contracts.reels import MakeReel

MAX_AUDIENCE = 500
MAX_UNFINISHED_REELS = 200


def submit_reel(server: Server, moments: JobRecord, reel_id: str, *, reencode: bool) -> JobRecord:
    chosen = message_of(moments)
    job = MakeReel(
        source_id=chosen.source_id,
        moments_id=moments.id,
        suffix=chosen.suffix,
        choice=chosen.choice,
        reencode=reencode,
    )
    with server.catalog.transaction(moments.viewer_id or "audiences"):
        if (
            job_rows.count_queued(server.catalog, MakeReel, viewer_id=moments.viewer_id)
            >= MAX_UNFINISHED_REELS
        ):
            raise TooManyError(
                f"This viewer has {MAX_UNFINISHED_REELS} reels under way; wait, or cancel some."
            )
        reel = server.jobs.submit(job, replace(Scope.beside(moments), parent_id=None), reel_id)
        if moments.pooled:
            job_rows.add_contributions(
                server.catalog, reel.id, job_rows.contributions_to(server.catalog, chosen.scores_id)
            )
    return reel


def choose_again(server: Server, viewer_id: str) -> None:
    """For the viewer's reels that were still waiting for moments when the model behind those was retired."""
    for reel in job_rows.every(server.catalog, MakeReel, viewer_id=viewer_id, status="queued"):
        asked = message_of(reel)
        if not server.catalog.find(JobRecord, asked.moments_id):
            viewing = server.catalog.get(ViewingRecord, reel.viewing_id)
            with suppress(ConflictError):
                moments = job_graph.moments(server, viewing, asked.choice, asked.suffix)
                server.jobs.retry(reel, msgspec.structs.replace(asked, moments_id=moments.id))


def audience(server: Server, video: VideoRecord) -> JobRecord:
    with server.catalog.transaction():
        members = viewings.audience_of(server.catalog, video.id, MAX_AUDIENCE)
        stored = tuple(filter(None, (training_data.stored(server, viewing) for viewing in members)))
        if len(stored) < 2:
            raise ConflictError(f"An audience needs recordings from two viewers, and this has {len(stored)}.")
        return server.jobs.derive(CompareAudience(viewings=stored), Scope(video.id, pooled=True))
