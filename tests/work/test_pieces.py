"""The editors' handlers on a real store and Redis: sharing pieces, losing them, and keeping them few."""

from dataclasses import replace

import pytest

from mindframes_editor.handlers import cache, rendering
from mindframes_editor.selection.select import select_moments
from mindframes_shared.bus.subscriptions import Context, in_thread
from mindframes_shared.contracts.reels import Described, MakeReel
from mindframes_shared.domain.choice import Choice
from mindframes_shared.domain.timeline import Edits, Moment
from mindframes_shared.media.probe import probe
from mindframes_shared.runtime.clock import now_s
from mindframes_shared.runtime.settings import load_settings
from mindframes_shared.storage.keys import job_key, source_key, tombstone_key
from mindframes_shared.storage.store import ErasedError
from tests.content.helpers import ffmpeg
from tests.work.toys import Toys

PIECES = "videos/v/pieces/"


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with Toys(tmp_path_factory.mktemp("redis")) as toys:
        yield toys


@pytest.fixture
def editor(redis, store, open_store, tmp_path):
    """Handles a message on a machine of its own, and gives the messages that follow."""
    sources = "-f", "lavfi", "-i", "testsrc=d=8:s=160x90:r=10", "-f", "lavfi", "-i", "sine=d=8"
    store.put(source_key("v"), ffmpeg(*sources, "-pix_fmt", "yuv420p", tmp_path / "v.mp4").read_bytes())
    moments = Moment(1, 3, None), Moment(5, 6, None)
    selection = select_moments(Choice(), 8, None, edits=Edits(kept=moments))
    store.finish("moments", Described(replace(selection, moments=moments, exact=(True, True)), ("", ""), ()))

    def handle(message, **settings):
        handler = rendering.make_reel if isinstance(message, MakeReel) else rendering.render_part

        async def run(bus):
            return await in_thread(handler, message, Context(load_settings(**settings), open_store(), bus))

        return redis.on_bus(run)

    return handle


def reel(job_id):
    asked = {"moments_id": "moments", "suffix": ".mp4", "choice": Choice(), "reencode": True}
    return MakeReel(job_id=job_id, source_id="v", **asked)


def length_s(store, job_id):
    assert list(store.sizes(job_key(job_id))) == [job_key(job_id, "output.mp4"), job_key(job_id, "result")]
    with store.local(job_key(job_id, "output.mp4")) as path:
        return round(probe(path).duration_s, 1)


def test_one_editor_s_pieces_serve_another_and_the_limit_holds(editor, store, monkeypatch):
    for part in editor(reel("first")):
        editor(part)
    assert (length_s(store, "first"), len(store.sizes(PIECES))) == (3, 2)
    monkeypatch.delattr(cache, "render_pieces")
    assert editor(reel("second"), piece_cache_mb=0) == []
    assert store.get(job_key("second", "output.mp4")) == store.get(job_key("first", "output.mp4"))
    assert store.sizes(PIECES) == {}


@pytest.mark.parametrize("step", ["_join", "join_reel"])
def test_a_reel_outlives_its_cached_pieces(editor, store, monkeypatch, step):
    def after_someone_is_erased(*args, real=getattr(rendering, step), **options):  # noqa: B008
        store.remove(PIECES)
        real(*args, **options)

    monkeypatch.setattr(rendering, step, after_someone_is_erased)
    for part in editor(reel("running")):
        editor(part)
    assert length_s(store, "running") == 3


def test_an_erased_reel_leaves_no_piece(editor, store, monkeypatch):
    def while_erased(*args, real=cache.render_pieces, **options):
        real(*args, **options)
        store._put(tombstone_key("erased"), b"")

    monkeypatch.setattr(cache, "render_pieces", while_erased)
    with pytest.raises(ErasedError):
        editor(editor(reel("erased"))[-1])
    assert (store.sizes(PIECES), store.sizes(job_key("erased"))) == ({}, {})


def test_the_least_recently_used_go_first_and_those_in_use_stay():
    used_s = {"old": now_s() - 8000, "forgotten": 0, "in use": now_s() - 9, "joined": now_s() - 1}

    def evicted(excess_bytes):
        return cache.to_evict(dict.fromkeys(used_s, 100), used_s.values(), excess_bytes, {"joined"})

    assert (evicted(0), evicted(1), evicted(400)) == ([], ["forgotten"], ["forgotten", "old", "joined"])
