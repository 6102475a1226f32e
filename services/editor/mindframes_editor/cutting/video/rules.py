"""What a container lets the cutter copy of a picture, and how the rest is encoded.

`header` has all the H.264 parameter sets that the frames to be cut use, and is None for other codecs.
"""

from collections.abc import Iterator
from dataclasses import replace

from mindframes_editor.cutting.containers import Container, container_for
from mindframes_editor.cutting.video.h264 import Header
from mindframes_editor.cutting.video.picture import UPRIGHT, Picture
from mindframes_editor.cutting.video.stretches import Encoding, Rules
from mindframes_shared.media.probe import fraction

PIECE_S = 10.0
SOFT_S = 0.25
# Starting on the next frame drops the sound until then. Without sound, only a still picture is lost.
WAIT_S, SILENT_WAIT_S = 0.25, 2.0
# None for AV1: a track has one sequence header, and no encoder can be made to repeat the source's.
_EDGE_ENCODERS = {"h264": "libx264", "vp9": "libvpx-vp9"}
_CODEC_NAMES = {"h264": "H.264", "vp9": "VP9", "av1": "AV1"}


def ways_to_cut(
    picture: Picture, header: Header | None, container: Container, *, reencode: bool, has_audio: bool
) -> list[Rules]:
    """Best first. A codec with no edge encoder is copied only if no edge needs one."""
    encoder = str(container.video_encoder)
    tone_maps = picture.is_hdr and container.opens_anywhere
    if picture.is_hdr and not tone_maps and encoder == "libx264":
        encoder = "libx265"  # hardly anything plays 10-bit H.264
    afresh = Rules(
        Encoding(encoder, bakes_geometry=not _keeps_geometry(picture, container), tone_maps=tone_maps),
        may_copy=False,
        piece_ticks=round(PIECE_S / picture.tick_s),
        soft_ticks=round(SOFT_S / picture.tick_s),
        snap_ticks=round(WAIT_S / picture.tick_s),
        wait_ticks=round((WAIT_S if has_audio else SILENT_WAIT_S) / picture.tick_s),
    )
    if reencode or not can_copy(picture, header, container):
        return [afresh]
    if not _has_edge_encoder(picture):
        return [replace(afresh, may_copy=True), afresh]
    edge = Encoding(_EDGE_ENCODERS[picture.codec], is_edge=True)
    edge = replace(edge, sets_id=header.free_id()) if header else edge
    return [replace(afresh, may_copy=True, encoding=edge)]


def can_copy(picture: Picture, header: Header | None, container: Container) -> bool:
    if picture.codec not in container.copies or picture.lacks_display_times:
        return False
    if not _keeps_geometry(picture, container):
        return False
    if container.opens_anywhere and (picture.is_hdr or not _is_plain(picture)):
        return False
    if header is None:
        return True
    is_listed = header.has_room if container.lists_sets else bool(header.sets)
    return _is_plain(picture) and is_listed and header.length_bytes != 1


def container_caveats(
    picture: Picture, header: Header | None, container: Container, *, reencode: bool
) -> Iterator[str]:
    """What another extension would spare, in sentences for people."""
    if picture.is_hdr and container.opens_anywhere:
        yield "HDR becomes SDR in this file, so that it opens anywhere; .mov, .mkv and .webm keep HDR."
    if reencode or can_copy(picture, header, container):
        return
    quicker = (s for s in (".mp4", ".webm", ".mkv", ".mov") if can_copy(picture, header, container_for(s)))
    if suffix := next(quicker, None):
        condition = "" if _has_edge_encoder(picture) else " if every range starts on a keyframe"
        yield (
            f"Every frame is encoded, since this kind of file cannot take the {_CODEC_NAMES[picture.codec]} "
            f"picture as it is; {suffix} is quicker, and copies it{condition}."
        )


def _has_edge_encoder(picture: Picture) -> bool:
    return picture.codec in _EDGE_ENCODERS and _is_plain(picture)


def _is_plain(picture: Picture) -> bool:
    return picture.decoder.pix_fmt in ("yuv420p", "yuvj420p") and not picture.is_interlaced


def _keeps_geometry(picture: Picture, container: Container) -> bool:
    """Outside MP4, rotation is lost, and only H.264 itself can say that its pixels are not square."""
    if container.is_mp4:
        return True
    in_bitstream = picture.codec == "h264" and container.video_encoder == "libx264"
    stated = fraction(picture.decoder.sample_aspect_ratio) if in_bitstream else 1
    return picture.aspect == stated and picture.matrix == UPRIGHT
