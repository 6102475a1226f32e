"""`mindframes cut`: exactly the given ranges of a video, in one file."""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

from mindframes.console import Report, check_output, progress_bar, say
from mindframes_shared.domain.errors import InputError
from mindframes_shared.domain.timeline import Span
from mindframes_shared.domain.times import format_time, parse_time_s


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("video", type=Path, help="a video or sound file")
    parser.add_argument(
        "--keep",
        required=True,
        action="append",
        metavar="START-END,...",
        help="the ranges to keep, in this order, such as 12.5-32.5,1:00-1:20",
    )
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="OUT", help="its extension chooses the container"
    )
    parser.add_argument("--reencode", action="store_true", help="encode every frame, not only the edges")


def run(args: Namespace) -> Report:
    spans = parse_ranges(",".join(args.keep))
    check_output(args.output, args.video)
    from mindframes_editor.cutting.reel import cut_reel

    with progress_bar("Cutting") as progress:
        cut = cut_reel(
            args.video, spans, args.output, exact=True, reencode=args.reencode, progress=progress, warn=say
        )
    duration_s = round(sum(span.duration_s for span in cut), 6)
    ranges = f"{len(cut)} range{'s' * (len(cut) > 1)}"
    return Report(
        {"output": str(args.output), "duration_s": duration_s, "ranges": [asdict(span) for span in cut]},
        f"Wrote {args.output}: {ranges}, {format_time(duration_s)} long.",
    )


def parse_ranges(text: str) -> list[Span]:
    """Read `12.5-32.5,1:00-1:20`."""
    typed: dict[Span, str] = {}
    spans = []
    for item in filter(None, map(str.strip, re.split("[,;\n]", text))):
        times = re.split("[-\N{EN DASH}]", item)
        if len(times) != 2 or not all(map(str.strip, times)):
            raise InputError(f"{item!r} is not a range; write START-END, such as 12.5-32.5 or 1:00-1:20.")
        span = Span(*map(parse_time_s, times))
        if span.duration_s <= 0:
            raise InputError(f"The range {item} does not end after it starts; write the earlier time first.")
        typed[span] = item
        spans.append(span)
    for earlier, later in pairwise(sorted(spans, key=lambda span: span.start_s)):
        if later.start_s < earlier.end_s:
            raise InputError(f"The ranges {typed[earlier]} and {typed[later]} overlap; join them into one.")
    return spans
