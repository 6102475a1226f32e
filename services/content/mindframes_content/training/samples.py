"""Rated or captioned pictures and clips: a CSV table, LIRIS-ACCEDE or Memento10k as they are released."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from mindframes_content.tracks.analysis import SMOOTH_S
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.timeline import Span
from mindframes_shared.formats.tables import Row, read_table

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff"}
CLIP_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".ogv", ".ts"}
RANGES = {"valence": (-1.0, 1.0), "arousal": (-1.0, 1.0), "memorability": (0.0, 1.0)}
_FILM_RATINGS = "_Valence-Arousal.txt"


@dataclass(frozen=True)
class Sample:
    path: Path
    group: str  # samples that look alike; no group is split between training and testing
    span: Span | None = None  # None: the whole clip, or a picture
    ratings: dict[str, float] = field(default_factory=dict)  # within RANGES
    captions: tuple[str, ...] = ()
    emotional_captions: tuple[str, ...] = ()

    @property
    def is_picture(self) -> bool:
        return self.path.suffix.lower() in PICTURE_SUFFIXES


class _MementoClip(msgspec.Struct):
    filename: str
    mem_score: float | None = None  # the test set has none


class _Files:
    """The pictures and clips under a folder, found by path, by name or by name without suffix."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.named = defaultdict(list)
        for path in sorted(folder.rglob("*")):
            if path.suffix.lower() in PICTURE_SUFFIXES | CLIP_SUFFIXES:
                self.named[path.name].append(path)
                self.named[path.stem].append(path)

    def find(self, name: str, where: str) -> Path:
        path = self.folder / name.replace("\\", "/")
        found = [path] if path.is_file() else self.named.get(name, [])
        if len(found) != 1:
            problem = "several files have that name; give its path" if found else "it is not there; add it"
            raise InputError(f"{where} names {name!r} under {self.folder}, but {problem}.")
        return found[0]


def read_samples(
    source: Path, targets: Sequence[str], scale: tuple[float, float] | None = None
) -> list[Sample]:
    """The samples in a table or a folder. `scale` is the range on which a table's ratings were given."""
    if not source.exists():
        raise InputError(f"{source} does not exist; give a table of labels, or a data set's folder.")
    if source.is_file():
        samples = list(_from_table(source, targets, scale))
    elif (source / "labels.csv").is_file():
        samples = list(_from_table(source / "labels.csv", targets, scale))
    else:
        files = _Files(source)
        found = [*_from_liris_films(files), *_from_liris_clips(files), *_from_memento(files)]
        samples = [sample for sample in found if set(targets) <= sample.ratings.keys()]
    if not samples:
        wanted = " and ".join(targets) or "labels"
        raise InputError(
            f"{source} holds no {wanted}; give a CSV table with a `file` column, "
            "or the folder of LIRIS-ACCEDE or Memento10k."
        )
    return samples


def _from_table(table: Path, targets: Sequence[str], scale: tuple[float, float] | None) -> Iterator[Sample]:
    files = _Files(table.parent)
    merged: dict[tuple[Path, Span | None], Sample] = {}
    try:
        column, rows = "id", read_table(table, ["id", *targets])
    except InputError:
        column, rows = "file", read_table(table, ["file", *targets])
    for row in rows:
        path = files.find(row.text("file") or row.text(column), f"{table.name}, line {row.line},")
        span = _span(row)
        ratings = {target: _rating(row, target, scale or RANGES[target]) for target in targets}
        fresh = Sample(path, row.text("group") or row.text("theme") or str(path), span, ratings)
        sample = merged.setdefault((path, span), fresh)
        if sample.ratings != ratings:
            raise row.error(f"{path.name} was rated differently above; give one row with the mean rating")
        merged[path, span] = replace(
            sample,
            captions=(*sample.captions, *filter(None, [row.text("caption")])),
            emotional_captions=(*sample.emotional_captions, *filter(None, [row.text("emotional_caption")])),
        )
    yield from merged.values()


def _span(row: Row) -> Span | None:
    if not (row.text("start_s") or row.text("end_s")):
        return None
    span = Span(row.time_s("start_s"), row.time_s("end_s"))
    if not 0 <= span.start_s < span.end_s:
        raise row.error("start_s must be 0 or more, and end_s after it")
    return span


def _rating(row: Row, target: str, scale: tuple[float, float]) -> float:
    (low, high), (our_low, our_high) = scale, RANGES[target]
    value = row.number(target)
    if not low <= value <= high:
        raise row.error(
            f"{target} is {value:g}, outside {low:g} to {high:g}; give the scale, as in --scale 1 7"
        )
    return our_low + (value - low) / (high - low) * (our_high - our_low)


def _from_liris_films(files: _Files) -> Iterator[Sample]:
    """MediaEval 2018 rates each second. Its span is the sliding window, whose mean the product reports."""
    for table in sorted(files.folder.rglob(f"[!.]*{_FILM_RATINGS}")):
        film = files.find(table.name.removesuffix(_FILM_RATINGS), table.name)
        for row in read_table(table, ["time", "valence", "arousal"]):
            second = row.number("time")
            span = Span(max(0, second - SMOOTH_S // 2), second + SMOOTH_S // 2 + 1)
            yield Sample(film, film.stem, span, {name: row.number(name) for name in ("valence", "arousal")})


def _from_liris_clips(files: _Files) -> Iterator[Sample]:
    """The discrete collection, rated from 1 to 5. Clips of one film form a group."""
    films: dict[str | None, str | None] = {}
    for description in files.folder.rglob("ACCEDEdescription.xml"):
        try:
            clips = ElementTree.parse(description).iter("media")
        except ElementTree.ParseError:
            raise InputError(f"{description.name} is damaged; unpack it again.") from None
        films |= {clip.findtext("name"): clip.findtext("movie") for clip in clips}
    for table in files.folder.rglob("ACCEDEranking.txt"):
        for row in read_table(table, ["name", "valencevalue", "arousalvalue"]):
            name = row.text("name")
            ratings = {target: (row.number(f"{target}value") - 3) / 2 for target in ("valence", "arousal")}
            yield Sample(files.find(name, table.name), films.get(name) or name, None, ratings)


def _from_memento(files: _Files) -> Iterator[Sample]:
    for table in sorted(files.folder.rglob("memento_*_data.json")):
        try:
            clips = msgspec.json.decode(table.read_bytes(), type=list[_MementoClip])
        except msgspec.DecodeError as error:
            raise InputError(
                f"{table.name} is not Memento10k's list of clips ({error}); unpack it again."
            ) from None
        for clip in clips:
            if clip.mem_score is not None:
                yield Sample(
                    files.find(clip.filename, table.name),
                    clip.filename,
                    None,
                    {"memorability": clip.mem_score},
                )
