"""The editor worker: chooses moments, cuts reels and writes exports."""

from mindframes_editor.jobs.ahead import cut_ahead
from mindframes_editor.jobs.editing import choose_moments, export_reel, rank_words
from mindframes_editor.jobs.rendering import make_playable_copy, make_reel, render_part
from mindframes_shared.jobs.reels import (
    ChooseMoments,
    CutAhead,
    ExportReel,
    MakePlayable,
    MakeReel,
    RankWords,
    RenderPart,
)
from mindframes_shared.settings import Settings
from mindframes_shared.work.lanes import Lane, one_by_one


def lanes(settings: Settings) -> list[Lane]:
    # Apart, so that a preview never waits for a reel, nor a reel for work that nobody is waiting on.
    return [
        one_by_one(
            {ChooseMoments: choose_moments, RankWords: rank_words, ExportReel: export_reel}, concurrency=2
        ),
        one_by_one({MakeReel: make_reel, RenderPart: render_part}, concurrency=settings.threads),
        one_by_one({CutAhead: cut_ahead}),
        one_by_one({MakePlayable: make_playable_copy}),
    ]
