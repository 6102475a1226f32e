"""From a selection to a reel, its exports and a report: what `reel`, `audience` and `demo` share."""

import argparse
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from mindframes.console import Report, check_output, progress_bar, say
from mindframes_editor.cutting.containers import container_for
from mindframes_editor.exports.formats import FORMATS, export
from mindframes_editor.exports.highlights import Highlights
from mindframes_editor.report import as_data, caveats, summarize
from mindframes_editor.selection.select import cut_selection
from mindframes_editor.wording import gist, words_of
from mindframes_shared.domain.choice import ExportFormat, Selection, parse_formats
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.times import format_time
from mindframes_shared.media.probe import Media
from mindframes_shared.media.subtitles import is_transcript_name
from mindframes_shared.storage.files import atomic_path

_RESTS_ON: dict[str | None, str] = {
    "eeg": "EEG",
    "words": "words",
    "content": "pictures",
    "blend": "blend",
    "viewer": "marked",
}


def add_export_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--export",
        type=parse_formats,
        action="extend",
        default=[],
        metavar="FORMAT,...",
        help=f"also write, beside OUT: {', '.join(FORMATS)}",
    )


@dataclass(frozen=True)
class Delivery:
    """Where a reel and its exports go. Making one refuses, before any work, a place that would do harm."""

    source: Path
    output: Path
    formats: Sequence[ExportFormat]
    other_inputs: Sequence[Path | None] = ()

    def __post_init__(self) -> None:
        self._check(self.output)
        container_for(self.output.suffix)
        for name in self.formats:
            self._check(self.output.with_name(self.output.stem + FORMATS[name].suffix))

    def highlights(self, selection: Selection, media: Media) -> Highlights:
        """What the exports show, with links that lead from them to the source."""
        source = self.source.resolve()
        return Highlights(
            media.title or self.source.stem,
            media.duration_s,
            selection.moments,
            selection.scores,
            selection.transcript,
            self.source,
            media.fps,
            media.has_audio,
            link=quote(os.fsencode(os.path.relpath(source, self.output.parent.resolve()))),
            media_url=source.as_uri(),
        )

    def deliver(
        self,
        selection: Selection,
        highlights: Highlights,
        *,
        title: str | None = None,
        reencode: bool = False,
    ) -> Report:
        """Write every file, or none."""
        with ExitStack() as renames:
            reel = renames.enter_context(atomic_path(self.output))
            with progress_bar("Cutting") as progress:
                moments = cut_selection(
                    selection,
                    self.source,
                    reel,
                    title=title,
                    reencode=reencode,
                    progress=progress,
                    warn=say,
                )
            highlights = replace(highlights, moments=moments)
            files = export(self.formats, highlights, self.output.stem)
            exports = [self.output.parent / name for name in files]
            for path, content in zip(exports, files.values(), strict=True):
                path.parent.mkdir(exist_ok=True)
                self._check(path)
                renames.enter_context(atomic_path(path)).write_bytes(content)
        return self._report(selection, highlights, exports)

    def _check(self, path: Path) -> None:
        check_output(path, self.source, *self.other_inputs)
        if is_transcript_name(self.source, path):
            raise InputError(
                f"{path} is where the subtitles of {self.source.name} belong; "
                "choose another name for the output."
            )

    def _report(self, selection: Selection, highlights: Highlights, exports: Sequence[Path]) -> Report:
        moments, duration_s = highlights.moments, highlights.duration_s
        lines = [summarize(moments, duration_s, missed=highlights.missed)]
        for moment, words in zip(moments, words_of(moments, selection.transcript), strict=True):
            times = f"{format_time(moment.start_s):>7} to {format_time(moment.end_s):>7}"
            score = "   -" if moment.score is None else f"{moment.score:.2f}"
            rests_on = _RESTS_ON.get(moment.basis, "")
            lines.append(f"{times}  {score}  {rests_on:<8} {gist(moment, words)}".rstrip())
        lines += caveats(selection.scores, duration_s)
        beside = [path for path in exports if path.parent == self.output.parent]
        lines.append(f"Wrote {', '.join(map(str, [self.output, *beside]))}")
        data = {"output": str(self.output), "exports": list(map(str, exports)), "edges": selection.edges}
        return Report(
            data | as_data(moments, selection.scores, selection.transcript, duration_s), "\n".join(lines)
        )
