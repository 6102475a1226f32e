"""`mindframes reel VIDEO [RECORDING] -o OUT`"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import get_args

from mindframes.console import Report
from mindframes.local import scoring
from mindframes.local.delivery import Delivery, add_export_option
from mindframes_editor.exports.highlights import check_link
from mindframes_editor.selection.select import keyframes_s, select_moments, talk_of
from mindframes_shared.domain.choice import By, Choice, Edges, has_few_words
from mindframes_shared.domain.errors import InputError, MissingExtraError
from mindframes_shared.domain.spans import clip, merge, subtract
from mindframes_shared.domain.timeline import Content, Cue, Edits, Moment, PlaybackEvent, Scores, Span
from mindframes_shared.media.probe import Media, probe
from mindframes_shared.media.subtitles import find_transcript

LISTEN_S = 20.0  # on both sides of a moment: room for its edges to move to whole passages


@dataclass(frozen=True)
class _Inputs:
    media: Media
    content: Content
    scores: Scores | None
    events: tuple[PlaybackEvent, ...]  # with no recording: what played, and what was marked
    caveats: tuple[str, ...]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("video", type=Path, metavar="VIDEO", help="a video or a podcast")
    add("recording", type=Path, nargs="?", metavar="RECORDING", help="without it, the words decide")
    add("-o", "--output", type=Path, required=True, metavar="OUT", help="its extension chooses the container")
    add(
        "--length",
        default=Choice.length,
        help="a share of what was watched, a time or auto: 20%% (default), 5m",
    )
    add(
        "--by",
        type=str.lower,
        choices=get_args(By),
        default=Choice.by,
        help="auto (default): the EEG as far as it is trusted, then the words; interest: the EEG alone",
    )
    add("--fill", action="store_true", help="let the pictures stand in where the signal was unusable")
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
    inputs = _gather(args, choice)
    media, content = inputs.media, inputs.content

    select = partial(
        select_moments,
        duration_s=media.duration_s,
        scores=inputs.scores,
        source=args.video,
        suffix=args.output.suffix,
        interval_s=args.interval,
        events=inputs.events,
        favours=scoring.favours(args),
    )
    edits = Edits()
    if args.transcribe and not content.transcript and not choice.reads_words:
        draft = select(replace(choice, edges="keyframes"), content=content)
        content, edits = _transcribe_around(draft.moments, args.video, media, content)
    selection = select(choice, content=content, edits=edits).with_caveats(*inputs.caveats)
    if args.captions or args.emotion is not None:
        selection = replace(selection, moments=_captioned(selection.moments, args.video, args.emotion))

    highlights = delivery.highlights(selection, media)
    highlights = replace(
        highlights,
        title=args.title or highlights.title,
        link=args.link or highlights.link,
        missed=choice.missed,
    )
    return delivery.deliver(selection, highlights, title=args.title, reencode=args.reencode)


def _check_options(args: argparse.Namespace) -> None:
    if args.link:
        check_link(args.link)
    if args.recording is None:
        for option in ("missed", "fill", "offset", "speed", "model", "marks", "mark_labels"):
            if getattr(args, option):
                raise InputError(
                    f"--{option} is about a recording; give one after the video, or leave it out."
                )
    if args.emotion is not None and not 0 <= args.emotion <= 1:
        raise InputError(f"--emotion {args.emotion:g} is out of range; give 0 (plain facts) to 1.")


def _gather(args: argparse.Namespace, choice: Choice) -> _Inputs:
    """Look at the video while the recording is read, and run a model on it only if that is needed."""
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(scoring.read_features, args.recording) if args.recording else None
        media = probe(args.video)
        found = find_transcript(args.video).checked_against(media.duration_s)
        # Both are remembered for later.
        keyframes_s(args.video, args.output.suffix)
        talk_of(found.cues, media.duration_s, args.video)
        read = reading.result() if reading else None

    events = scoring.playback_events(args) if args.playback and not read else ()
    has_marks = any(event.kind == "mark" for event in events)
    transcript, caveats = found.cues, found.caveats
    if choice.reads_words and not transcript:
        transcript = _heard(args, media, choice, is_needed=not (read or has_marks))
        if not (transcript or args.transcribe):
            caveats += (f"There are no words to go by; {_how_to_get_words(args.video)}.",)

    content = Content(transcript=transcript)
    if read and media.has_video and scoring.needs_content(args):
        content = _with_tracks(content, args.video)
    scores = scoring.score_features(*read, args, media.duration_s, content) if read else None
    wants_pictures = choice.needs_pictures(
        recorded=bool(read),
        few_words=has_few_words(transcript, media.duration_s),
        has_holes=bool(scores and any(interval.signal == "unusable" for interval in scores.intervals)),
    )
    # Unasked for, the pictures are looked at only if there is nothing else, or if that needs no installing.
    if wants_pictures and choice.by == "auto" and not choice.fill:
        wants_pictures = media.has_video and not has_marks and (not transcript or _has_models())
    if wants_pictures and not content.arousal:
        content = _with_tracks(content, args.video)
    return _Inputs(media, content, scores, events, caveats)


def _heard(args: argparse.Namespace, media: Media, choice: Choice, *, is_needed: bool) -> tuple[Cue, ...]:
    """The words of a video without subtitles. With nothing else to go by, they are listened for unasked."""
    is_needed |= choice.by == "words"
    if args.transcribe or (is_needed and _has_models()):
        from mindframes.local.analysis import transcript

        cues = transcript(args.video)
        if is_needed and not cues and (choice.by == "words" or not media.has_video):
            raise InputError(
                f"No speech was heard in {args.video.name}; give a recording, or put subtitles beside it."
            )
        return cues
    if not is_needed:
        return ()
    message = f"{args.video.name} has no words to go by; {_how_to_get_words(args.video)}."
    if media.has_video and choice.by == "auto":  # even its pictures need the models
        raise MissingExtraError("content", message)
    raise InputError(message)


def _how_to_get_words(video: Path) -> str:
    return f"put {video.stem}.srt beside it, or add --transcribe, which needs the `content` extra"


def _has_models() -> bool:
    from mindframes_content.models import is_installed

    return is_installed()


def _with_tracks(content: Content, video: Path) -> Content:
    from mindframes.local.analysis import content_tracks

    return replace(content_tracks(video), transcript=content.transcript)


def _transcribe_around(
    moments: Sequence[Moment], video: Path, media: Media, content: Content
) -> tuple[Content, Edits]:
    """Listen only near the moments, and keep the reel within what was heard."""
    from mindframes.local.analysis import transcript

    whole = Span(0, media.duration_s)
    heard = clip(merge(Span(m.start_s - LISTEN_S, m.end_s + LISTEN_S) for m in moments), whole)
    return replace(content, transcript=transcript(video, heard)), Edits(
        dropped=tuple(subtract([whole], heard))
    )


def _captioned(moments: Sequence[Moment], video: Path, emotion: float | None) -> tuple[Moment, ...]:
    from mindframes.local.analysis import describe
    from mindframes_content.captions.mood import DEFAULT_WEIGHT

    described = describe(video, moments, emotion_weight=DEFAULT_WEIGHT if emotion is None else emotion)
    return tuple(replace(m, caption=d.caption) for m, d in zip(moments, described, strict=True))
