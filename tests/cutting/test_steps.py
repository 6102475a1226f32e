"""The steps as workers call them: apart, on data that crossed a process, and ready to stop."""

import time

import psutil
import pytest

from mindframes_editor.cutting.containers import container_for
from mindframes_editor.cutting.join import join_reel
from mindframes_editor.cutting.pieces import piece_path, render_pieces
from mindframes_editor.cutting.plan import Plan, plan_reel
from mindframes_editor.cutting.reel import cut_reel
from mindframes_editor.cutting.splice import render_lane
from mindframes_shared.contracts import codec
from mindframes_shared.runtime.progress import ignore
from tests.cutting.clips import assert_cut_right, spans

ASKED = spans(0.7, 3.4, 6.2, 23.3)
MP4 = container_for(".mp4")


class StopError(Exception):
    pass


def stop(fraction):
    raise StopError


@pytest.mark.parametrize("reencode", [False, True])
def test_the_steps_apart_make_the_reel(clip, tmp_path, reencode):
    plan = plan_reel(clip(), ASKED, MP4, exact=True, reencode=reencode)
    assert codec.decode(codec.encode(plan), Plan) == plan
    for number, piece in enumerate(plan.pieces):
        render_pieces(clip(), [(piece, ignore)], tmp_path, threads=1 + number % 2)
    lane = render_lane(clip(), plan.lane, tmp_path / "lane")
    join_reel(clip(), plan, tmp_path, lane, tmp_path / "reel.mp4")
    assert_cut_right(clip(), tmp_path / "reel.mp4", ASKED, plan.spans)


def test_moving_an_edge_changes_only_the_piece_at_that_edge(clip):
    def keys(*edges_s, **options):
        return {piece.key for piece in plan_reel(clip(), spans(*edges_s), MP4, exact=True, **options).pieces}

    before, after = keys(0.7, 3.4, 6.2, 23.3, reencode=True), keys(0.7, 3.4, 5.9, 23.3, reencode=True)
    assert (len(before), len(before - after), len(after - before)) == (4, 1, 1)
    assert keys(6.2, 23.3, reencode=True) < before  # so a moment can be cut ahead of its reel
    assert not keys(0.7, 1.5) & keys(0.7, 1.5, reencode=True)


def test_progress_rises_to_one(clip, tmp_path):
    fractions = []
    cut_reel(clip(), ASKED, tmp_path / "reel.mp4", exact=True, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert (fractions[0] >= 0, fractions[-1]) == (True, 1)


def test_each_step_stops_when_progress_raises_and_leaves_nothing(clip, tmp_path):
    plan = plan_reel(clip(), spans(0.7, 3.4), MP4, exact=True)
    with pytest.raises(StopError):
        plan_reel(clip(), ASKED, MP4, exact=True, progress=stop)
    with pytest.raises(StopError):
        render_pieces(clip(), [(plan.pieces[0], stop)], tmp_path, threads=1)
    with pytest.raises(StopError):
        render_lane(clip(), plan.lane, tmp_path / "lane", progress=stop)
    assert list(tmp_path.iterdir()) == []
    render_pieces(clip(), [(piece, ignore) for piece in plan.pieces], tmp_path, threads=1)
    made = {piece_path(tmp_path, piece) for piece in plan.pieces}
    made.add(render_lane(clip(), plan.lane, tmp_path / "lane"))
    with pytest.raises(StopError):
        join_reel(clip(), plan, tmp_path, tmp_path / "lane", tmp_path / "reel.mp4", progress=stop)
    assert set(tmp_path.iterdir()) == made


def test_stopping_kills_ffmpeg(clip, tmp_path, monkeypatch):
    """An ffmpeg that would never finish shows that it is killed, and not waited for."""
    source, programs, reels = clip(), tmp_path / "bin", tmp_path / "reels"
    programs.mkdir(), reels.mkdir()
    (programs / "ffmpeg").write_text(f"#!/bin/sh\necho $$ > {programs}/pid\nexec sleep 600\n")
    (programs / "ffmpeg").chmod(0o700)
    monkeypatch.setenv("PATH", str(programs), prepend=":")

    def stop_once_running(fraction):
        if (programs / "pid").exists() and (programs / "pid").read_text():
            raise StopError

    began_s = time.monotonic()
    with pytest.raises(StopError):
        cut_reel(
            source, spans(1, 2), reels / "reel.mp4", exact=True, reencode=True, progress=stop_once_running
        )
    assert time.monotonic() - began_s < 60
    assert not psutil.pid_exists(int((programs / "pid").read_text()))
    assert list(reels.iterdir()) == []
