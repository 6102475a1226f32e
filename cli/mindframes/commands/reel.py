"""`mindframes reel VIDEO [RECORDING] -o OUT`"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from mindframes import scoring
from mindframes.console import Report
from mindframes.delivery import Delivery, add_export_option
from mindframes_editor.exports.highlights import check_link
from mindframes_editor.selection.select import keyframes_s, select_moments
from mindframes_shared.choice import By, Choice, Edges
from mindframes_shared.errors import InputError
from mindframes_shared.media import Media, probe
from mindframes_shared.spans import clip, merge, subtract
from mindframes_shared.subtitles import find_transcript
from mindframes_shared.timeline import Content, Edits, Moment, Scores, Span

LISTEN_S = 15.0  # on both sides of a moment: room for its edges to move to whole sentences


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("video", type=Path, metavar="VIDEO", help="a video or a podcast")
    add(
        "recording", type=Path, nargs="?", metavar="RECORDING", help="without it, the video's content decides"
    )
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="its extension chooses the container")
    add(
        "--length",
        default=Choice.length,
        help="a share of what was watched, a time or auto: 20%% (default), 5m",
    )
    add("--by", type=str.lower, choices=get_args(By), default=Choice.by, help="what ranks the intervals")
    add("--fill", action="store_true", help="let the video's content stand in where the signal was unusable")
    add("--missed", action="store_true", help="keep where the signal was good but attention was low")
    add(
        "--edges", type=str.lower, choices=get_args(Edges), default=Choice.edges, help="where moments are cut"
    )
    add("--transcribe", action="store_true", help="where there are no subtitles, let Whisper write them")
    add("--captions", action="store_true", help="describe each moment's picture in a sentence")
    add(
        "--emotion",
        type=float,
        metavar="W",
        help="the captions' weight of emotion, from 0 (plain facts) to 1",
    )
    add("--reencode", action="store_true", help="encode every frame afresh")
    add_export_option(parser)
    add("--title", help="for the exports (default: the video's own, or its file name)")
    add("--link", metavar="URL", help="where the exports' times lead, such as the video on YouTube")
    scoring.add_scoring_options(parser)


def run(args: argparse.Namespace) -> Report:
    choice = Choice(args.length, args.by, args.edges, args.missed, args.fill)
    _check_options(args)
    other_inputs = [args.recording, args.playback, args.model and Path(args.model)]
    delivery = Delivery(args.video, args.output, args.export, other_inputs)
    media, content, scores = _gather(args, choice)

    select = partial(
        select_moments,
        duration_s=media.duration_s,
        scores=scores,
        source=args.video,
        suffix=args.output.suffix,
        interval_s=args.interval,
    )
    edits = Edits()
    if args.transcribe and not content.transcript:
        draft = select(replace(choice, edges="keyframes"), content=content)
        content, edits = _transcribe_around(draft.moments, args.video, media, content)
    selection = select(choice, content=content, edits=edits)
    if args.captions or args.emotion is not None:
        selection = replace(selection, moments=_captioned(selection.moments, args.video, args.emotion))

    highlights = delivery.highlights(selection, media)
    highlights = replace(
        highlights,
        title=args.title or highlights.title,
        link=args.link or highlights.link,
        missed=choice.missed,
    )
    return delivery.deliver(selection, highlights, reencode=args.reencode)


def _check_options(args: argparse.Namespace) -> None:
    if args.link:
        check_link(args.link)
    if args.recording is None:
        for option in ("missed", "fill", "offset", "speed", "playback", "model"):
            if getattr(args, option):
                raise InputError(
                    f"--{option} is about a recording; give one after the video, or leave it out."
                )
    if args.emotion is not None and not 0 <= args.emotion <= 1:
        raise InputError(f"--emotion {args.emotion:g} is out of range; give 0 (plain facts) to 1.")


def _gather(args: argparse.Namespace, choice: Choice) -> tuple[Media, Content, Scores | None]:
    """Look at the video while the recording is read, and analyse its content only if that is needed."""
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(scoring.read_features, args.recording) if args.recording else None
        media = probe(args.video)
        content = Content(transcript=find_transcript(args.video).cues)
        keyframes_s(args.video, args.output.suffix)  # remembered for later
        read = reading.result() if reading else None

    def analysed() -> Content:
        from mindframes.analysis import content_tracks

        return replace(content_tracks(args.video), transcript=content.transcript)

    if read and media.has_video and scoring.needs_content(args):
        content = analysed()
    scores = scoring.score_features(*read, args, media.duration_s, content) if read else None
    if choice.needs_content(scores) and not content.arousal:
        if not (read or media.has_video):
            raise InputError(f"{args.video.name} has no pictures to judge it by; give a recording after it.")
        content = analysed()
    return media, content, scores


def _transcribe_around(
    moments: Sequence[Moment], video: Path, media: Media, content: Content
) -> tuple[Content, Edits]:
    """Listen only near the moments, and keep the reel within what was heard."""
    from mindframes.analysis import transcript

    whole = Span(0, media.duration_s)
    heard = clip(merge(Span(m.start_s - LISTEN_S, m.end_s + LISTEN_S) for m in moments), whole)
    return replace(content, transcript=transcript(video, heard)), Edits(
        dropped=tuple(subtract([whole], heard))
    )


def _captioned(moments: Sequence[Moment], video: Path, emotion: float | None) -> tuple[Moment, ...]:
    from mindframes.analysis import describe
    from mindframes_content.captions.mood import DEFAULT_WEIGHT

    described = describe(video, moments, emotion_weight=DEFAULT_WEIGHT if emotion is None else emotion)
    return tuple(replace(m, caption=d.caption) for m, d in zip(moments, described, strict=True))
