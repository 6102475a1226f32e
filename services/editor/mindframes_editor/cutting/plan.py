"""Planning a reel: plain data that says what to copy and what to encode, for any worker to act on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mindframes_editor.cutting.audio.lane import Lane, plan_lane
from mindframes_editor.cutting.containers import Container, container_for
from mindframes_editor.cutting.video.picture import Picture
from mindframes_editor.cutting.video.rules import can_copy, container_caveats, ways_to_cut
from mindframes_editor.cutting.video.stretches import Piece, Stretch, plan_stretch
from mindframes_shared.domain.errors import InputError, LimitError
from mindframes_shared.domain.limits import MAX_MOMENTS, MAX_VIDEO_S
from mindframes_shared.domain.spans import total_s
from mindframes_shared.domain.timeline import Span
from mindframes_shared.domain.times import format_time
from mindframes_shared.media.probe import Media, describe, main_audio, main_video, open_media, tag
from mindframes_shared.runtime.progress import Progress, ignore, part


@dataclass(frozen=True)
class Plan:
    container: Container
    spans: tuple[Span, ...]  # as they will be cut
    stretches: tuple[Stretch, ...]  # the picture of each span; empty for sound only
    lane: Lane | None  # None without sound
    parameter_sets: tuple[bytes, ...] = ()  # of copied H.264, from its header and from its stream
    title: str = ""
    caveats: tuple[str, ...] = ()  # what this container costs, and which one would not
    language: str = ""  # of the sound

    @property
    def pieces(self) -> tuple[Piece, ...]:
        """What must be encoded, each once, and the longest first, which keeps workers evenly busy."""
        pieces = dict.fromkeys(piece for stretch in self.stretches for piece in stretch.head + stretch.tail)
        return tuple(sorted(pieces, key=lambda piece: -piece.count))

    @property
    def duration_s(self) -> float:
        return total_s(self.spans)


def copy_points(source: Path, output_suffix: str) -> list[float]:
    """The video times at which a span may start with nothing encoded. Empty where that cannot be."""
    container = container_for(output_suffix)
    with open_media(source) as file:
        video = main_video(file)
        if video is None or not can_copy(picture := Picture(file, video), picture.header, container):
            return []
        return [picture.time_s(tick) for tick in picture.keyframes() if tick >= picture.tick(0)]


def plan_reel(
    source: Path,
    spans: Sequence[Span],
    container: Container,
    *,
    exact: bool | Sequence[bool],
    reencode: bool = False,
    progress: Progress = ignore,
) -> Plan:
    """Plan `spans`, in the order given, reading only their packets.

    An exact span holds the frames that appear from its start up to its end. A soft one may start on a
    keyframe within `rules.SOFT_S` of its start and end a few frames early, if that saves encoding.
    """
    with open_media(source) as file:
        media = describe(file, source)
        spans = _within(media, spans, source.name)
        video, audio = main_video(file) if container.video_encoder else None, main_audio(file)
        if video is None and audio is None:
            raise InputError(f"{source.name} has no sound; give the output a video extension, such as .mp4.")
        language = tag("language", audio.metadata) if audio else ""
        plan = Plan(container, tuple(spans), (), None, title=media.title, language=language)
        if video:
            flags = [exact] * len(spans) if isinstance(exact, bool) else exact
            plan = _with_picture(plan, Picture(file, video), media, flags, reencode, progress)
        return replace(plan, lane=plan_lane(audio, plan.spans, container, reencode) if audio else None)


def _within(media: Media, spans: Sequence[Span], name: str) -> list[Span]:
    if not spans:
        raise InputError("There is nothing to cut; give at least one range.")
    if len(spans) > MAX_MOMENTS:
        raise LimitError(f"A reel holds at most {MAX_MOMENTS} ranges, not {len(spans)}; make several.")
    for span in spans:
        if not 0 <= span.start_s < span.end_s - 0.0009:
            raise InputError(f"The range {span.start_s:g}-{span.end_s:g} is empty; end it after its start.")
        if span.start_s > media.duration_s - 0.001:
            raise InputError(
                f"{name} ends at {format_time(media.duration_s)} ({media.duration_s:g} s), "
                f"before the range that starts at {span.start_s:g} s; choose a range within it."
            )
    within = [Span(span.start_s, min(span.end_s, media.duration_s)) for span in spans]
    if total_s(within) > MAX_VIDEO_S:
        raise LimitError(f"A reel lasts at most {MAX_VIDEO_S // 3600} hours; keep less.")
    return within


def _with_picture(
    plan: Plan, picture: Picture, media: Media, exact: Sequence[bool], reencode: bool, progress: Progress
) -> Plan:
    edges = [(picture.tick(span.start_s), picture.tick(span.end_s)) for span in plan.spans]
    edges = [(start, max(end, start + 1)) for start, end in edges]
    scans = []
    for done, (start, end) in enumerate(edges):
        scans.append(picture.scan(start, end, part(progress, done / len(edges), (done + 1) / len(edges))))
        if all(time is None for time in scans[-1].times):
            raise picture.damage_at(start)
    sent = sorted(set().union(*(scan.sets for scan in scans)))
    header = picture.header.listing(sent) if picture.header else None
    for rules in ways_to_cut(picture, header, plan.container, reencode=reencode, has_audio=media.has_audio):
        stretches = [
            plan_stretch(scan, start, end, rules, exact=is_exact)
            for scan, (start, end), is_exact in zip(scans, edges, exact, strict=True)
        ]
        if rules.encoding.is_edge or not any(stretch.head or stretch.tail for stretch in stretches):
            break
    if plan.spans == (Span(0, media.duration_s),):
        # The whole file keeps its time axis, even if its picture begins after its sound.
        stretches = [replace(stretches[0], start=edges[0][0])]
    return replace(
        plan,
        spans=tuple(Span(picture.time_s(cut.start), picture.time_s(cut.end)) for cut in stretches),
        stretches=tuple(stretches),
        parameter_sets=header.sets if header and rules.may_copy else (),
        caveats=tuple(container_caveats(picture, header, plan.container, reencode=reencode)),
    )
