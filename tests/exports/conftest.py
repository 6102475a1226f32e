import subprocess

import pytest

from mindframes_editor.exports.formats import export
from mindframes_editor.exports.highlights import Highlights
from mindframes_shared.domain.timeline import Cue, Evidence, Moment
from tests.exports.texts import CAPTION, NOTE, TITLE, WORDS
from tests.moments.viewings import scores_of

FRAME_S = 1001 / 30000


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """Red for 20 s, then green for 20 s, then blue."""
    path = tmp_path_factory.mktemp("exports") / "a talk.mp4"
    colours = "".join(f"color={c}:s=64x36:r=30000/1001:d=20[{c}];" for c in ("red", "lime", "blue"))
    graph = f"{colours}[red][lime][blue]concat=3"
    subprocess.run(
        ["ffmpeg", "-v", "error", "-filter_complex", graph, "-preset", "ultrafast", path], check=True
    )
    return path


@pytest.fixture
def highlights(video):
    return Highlights(
        title=TITLE,
        duration_s=60.0,
        moments=(
            Moment(90 * FRAME_S, 450 * FRAME_S, 0.9, evidence=(Evidence("blinks", 1, "You blinked less"),)),
            Moment(1261 * FRAME_S, 1680 * FRAME_S, 0.7, "mark", note=NOTE, caption=CAPTION),
        ),
        scores=scores_of([0.9, None, 0.7]),
        transcript=(Cue(4, 8, WORDS), Cue(25, 30, "Left out."), Cue(43, 46.5, "Caf\u00e9 \u4e2d\u6587.")),
        source=video,
        fps=(30000, 1001),
        link="https://www.youtube.com/watch?v=abc_DEF-123&t=9s",
        media_url="file:///videos/a%20talk.mp4",
        date="2026-03-14",
    )


@pytest.fixture
def write(tmp_path):
    """Export one format into a folder, and give the path of its main file."""

    def write(name, highlights):
        files = export([name], highlights, "my reel")
        for file_name, content in files.items():
            (tmp_path / file_name).parent.mkdir(exist_ok=True)
            (tmp_path / file_name).write_bytes(content)
        return tmp_path / next(iter(files))

    return write
