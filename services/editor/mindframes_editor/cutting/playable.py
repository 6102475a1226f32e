"""Making a copy of a file that browsers play."""

from pathlib import Path

from mindframes_editor.cutting.containers import FOR_BROWSERS
from mindframes_editor.cutting.plan import plan_reel
from mindframes_editor.cutting.reel import render_reel
from mindframes_shared.domain.limits import MAX_VIDEO_S
from mindframes_shared.domain.timeline import Span
from mindframes_shared.runtime.progress import Progress, ignore, part


def make_playable(source: Path, output: Path, progress: Progress = ignore) -> None:
    """Write all of `source` as an MP4 that browsers play, on the same time axis, copying what it can."""
    whole = [Span(0, MAX_VIDEO_S)]
    plan = plan_reel(source, whole, FOR_BROWSERS, exact=True, progress=part(progress, 0, 0.05))
    render_reel(source, plan, output, progress=part(progress, 0.05, 1))
