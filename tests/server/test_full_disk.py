"""Deleting is how a full disk is mended, so it has to work on one."""

from mindframes_api.catalog.disk import MIN_RESERVE_BYTES
from tests.server.routes import problem
from tests.server.test_serve import fill, small_disk  # noqa: F401
from tests.stack import Stack, until


def test_everything_can_be_deleted_on_a_full_disk(small_disk, tmp_path, clip, eeg):  # noqa: F811
    with Stack(tmp_path, data_dir=small_disk / "data") as stack:
        client = stack.client
        viewing = client.create_viewing(client.upload_video(clip).id, "Ozymandias")
        client.upload_recording(viewing.id, eeg)
        edit, reel = client.edit(viewing.id, "keep", 5, 10), client.make_reel(viewing.id)
        reserve = stack.data_dir / "catalog.reserve"
        theirs = f"/viewings/{viewing.id}"
        for path in (
            f"{theirs}/edits/{edit.id}",
            f"/reels/{reel.id}",
            f"{theirs}/recording",
            theirs,
            f"/viewers/{viewing.viewer_id}",
            f"/videos/{viewing.video_id}",
        ):
            until(
                lambda: (
                    not stack.backlog() and reserve.exists() and reserve.stat().st_size >= MIN_RESERVE_BYTES
                )
            )
            filler = fill(small_disk, leaving_bytes=0)
            names = ({"name": f"{n} {path}"} for n in range(10_000))
            refusal = next(one for name in names if (one := stack.http.post("/viewers", json=name)).is_error)
            assert "disk is full" in problem(refusal, 507)
            assert stack.http.delete(path).status_code == 204, path
            filler.unlink()
        assert stack.keys("jobs/") == stack.keys("videos/") == []
        until(lambda: not stack.found(["Ozymandias"]), 30)
