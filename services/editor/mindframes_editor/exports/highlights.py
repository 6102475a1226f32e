"""All that an export may show, and the parts of it that several formats share."""

import io
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from mindframes_editor.report import caveats, summarize
from mindframes_editor.selection.select import keyframes_s
from mindframes_editor.wording import gist, grounds, one_line, words_of
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.timeline import Cue, Moment, Scores
from mindframes_shared.domain.times import format_time
from mindframes_shared.media.probe import thumbnails

Files = dict[str, bytes]  # by name, relative to the folder they go in; the first is the one to open

_YOUTUBE = ("youtube.com", "youtube-nocookie.com", "youtu.be")


@dataclass(frozen=True)
class Highlights:
    title: str
    duration_s: float  # of the source
    moments: tuple[Moment, ...]  # as cut, with their notes and captions
    scores: Scores
    transcript: tuple[Cue, ...] = ()
    source: Path | None = None  # read for thumbnails and never shown; None for a linked video
    fps: tuple[int, int] | None = None  # None where there is no picture, or no file
    has_audio: bool = True
    link: str = ""  # where a reader finds the video: an http(s) address, or one relative to the export
    media_url: str = ""  # where a video editor finds it: a file: address, or just its name
    missed: bool = False
    date: str = ""  # of the viewing, as 2026-03-14

    def __post_init__(self) -> None:
        if self.link:
            check_link(self.link)


@dataclass(frozen=True)
class Card:
    """One moment, ready to show. Its text is plain, and not yet escaped for any format."""

    number: int
    moment: Moment
    words: str
    caption: str
    note_lines: tuple[str, ...]
    link: str

    @property
    def times(self) -> str:
        return f"{format_time(self.moment.start_s)}\u2013{format_time(self.moment.end_s)}"

    @property
    def gist(self) -> str:
        return gist(self.moment, self.words)

    @property
    def name(self) -> str:
        """Our own words come first, so that no format reads the user's as a formula or a keyword."""
        return f"Moment {self.number}: {self.gist}" if self.gist else f"Moment {self.number}"

    @property
    def reasons(self) -> list[str]:
        said = (grounds(self.moment), *(one_line(evidence.words) for evidence in self.moment.evidence))
        return list(filter(None, said))


class View:
    """Works out, once for all the formats asked for, what they share."""

    def __init__(self, highlights: Highlights) -> None:
        self.highlights = highlights
        self.title = one_line(highlights.title) or "Untitled"

    @cached_property
    def cards(self) -> list[Card]:
        moments = self.highlights.moments
        return [
            Card(
                number,
                moment,
                words,
                one_line(moment.caption),
                tuple(filter(None, map(one_line, moment.note.splitlines()))),
                link_at(self.highlights.link, moment.start_s),
            )
            for number, (moment, words) in enumerate(
                zip(moments, words_of(moments, self.highlights.transcript), strict=True), 1
            )
        ]

    @cached_property
    def pictures(self) -> dict[int, bytes]:
        """A JPEG for each card's number; none where the video has no picture."""
        source = self.highlights.source
        if source is None or self.highlights.fps is None:
            return {}
        keyframes = keyframes_s(source, ".mp4") or keyframes_s(source, ".mkv")
        times_s = []
        for moment in self.highlights.moments:
            # A keyframe in the middle half costs one frame of decoding, and not a hundred.
            middle_s = moment.start_s + moment.duration_s / 2
            after = bisect_left(keyframes, middle_s)
            near_s = min(
                keyframes[max(0, after - 1) : after + 1], key=lambda s: abs(s - middle_s), default=-1
            )
            times_s.append(near_s if abs(near_s - middle_s) <= moment.duration_s / 4 else middle_s)
        pictures = {}
        for number, image in enumerate(thumbnails(source, times_s), 1):
            image.save(jpeg := io.BytesIO(), "JPEG", quality=82)
            pictures[number] = jpeg.getvalue()
        return pictures

    @property
    def summary(self) -> str:
        highlights = self.highlights
        return summarize(highlights.moments, highlights.duration_s, missed=highlights.missed)

    @property
    def caveats(self) -> list[str]:
        return caveats(self.highlights.scores, self.highlights.duration_s)


def check_link(link: str) -> None:
    """A `javascript:` address in a page or a card would run when clicked."""
    try:
        scheme = urlsplit(link.strip()).scheme
    except ValueError:
        scheme = "unreadable"
    if scheme not in ("", "http", "https"):
        raise InputError(f"{link[:80]!r} is not a web address; give one that starts with https://.")


def link_at(link: str, time_s: float) -> str:
    """`link`, opening at `time_s`, in characters that need no escaping in Markdown."""
    if not link:
        return ""
    url = urlsplit(link.strip())
    if f".{url.hostname}".endswith(tuple(f".{host}" for host in _YOUTUBE)):
        # The embedded player goes by `start`.
        key = "start" if url.path.startswith("/embed/") else "t"
        query = [(name, value) for name, value in parse_qsl(url.query) if name not in ("t", "start")]
        url = url._replace(query=urlencode([*query, (key, int(time_s))]), fragment="")
    else:
        url = url._replace(fragment=f"t={round(time_s, 2):.10g}")
    return quote(url.geturl(), safe="%/:?#&=@+,;", errors="replace")
