"""The size, shape and colour of a re-encoded picture, and the filters that give them."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from mindframes_editor.cutting.video.picture import Picture
from mindframes_editor.cutting.video.stretches import Encoding

BT709 = 1  # as primaries, transfer and matrix, ITU-T H.273
UNSPECIFIED = 2
LIMITED_RANGE, FULL_RANGE = 1, 2


@dataclass(frozen=True)
class Appearance:
    width: int
    height: int
    aspect: Fraction  # of a pixel
    pixel_format: str
    colour: dict[str, int]  # by FFmpeg's option names


def appearance_of(picture: Picture, encoding: Encoding) -> Appearance:
    source = picture.decoder
    width, height, aspect = source.width, source.height, picture.aspect
    if encoding.bakes_geometry:
        width, aspect = (width if aspect == 1 else 2 * round(width * aspect / 2)), Fraction(1)
        if picture.matrix[0] == 0:
            width, height = height, width
    # 0 and 3 are reserved codes, which some cameras write and encoders refuse.
    names = ("color_primaries", "color_trc", "colorspace")
    colour = {name: UNSPECIFIED if (code := getattr(source, name)) in (0, 3) else code for name in names}
    colour["color_range"] = source.color_range
    if encoding.tone_maps:
        colour = dict.fromkeys(names, BT709) | {"color_range": LIMITED_RANGE}
    elif picture.is_rgb:
        colour |= {"colorspace": BT709, "color_range": LIMITED_RANGE}
    is_deep = picture.is_hdr and not encoding.tone_maps
    return Appearance(width, height, aspect, "yuv420p10le" if is_deep else "yuv420p", colour)


def restyle(frames: Any, picture: Picture, encoding: Encoding, folder: Path) -> Any:
    """Add the filters that take an ffmpeg-python stream of the source's frames to their look.

    Files that the filters read are put in `folder`.
    """
    appearance = appearance_of(picture, encoding)
    if picture.is_interlaced:
        frames = frames.filter("yadif")
    if encoding.bakes_geometry:
        frames = _upright(frames, picture.matrix)
    if encoding.tone_maps:
        frames = _tone_mapped(frames, picture, folder)
    if encoding.tone_maps or picture.is_rgb:
        frames = frames.filter("scale", out_color_matrix="bt709", out_range="tv").filter("format", "yuv444p")
    # Told the range on both sides, the scaler leaves levels alone.
    levels = "pc" if appearance.colour["color_range"] == FULL_RANGE else "tv"
    frames = frames.filter("scale", appearance.width, appearance.height, in_range=levels, out_range=levels)
    if encoding.encoder != "libvpx-vp9" and (appearance.width % 2 or appearance.height % 2):
        # In 4:2:0, `pad` would first drop the odd row and column.
        frames = frames.filter("format", appearance.pixel_format.replace("420", "444"))
        frames = frames.filter(
            "pad", appearance.width + appearance.width % 2, appearance.height + appearance.height % 2
        )
        frames = frames.filter("scale", in_range=levels, out_range=levels)
    frames = frames.filter("format", appearance.pixel_format).filter(
        "setsar", str(appearance.aspect), max=65535
    )
    return frames.filter(
        "setparams",
        **{name.replace("color_range", "range"): code for name, code in appearance.colour.items()},
    )


def _upright(frames: Any, matrix: tuple[int, ...]) -> Any:
    x_to_x, x_to_y, _, y_to_x, y_to_y = matrix[:5]
    if x_to_x == 0:
        frames = frames.filter("transpose", "cclock_flip")
    for flip, direction in (("hflip", x_to_x + y_to_x), ("vflip", x_to_y + y_to_y)):
        frames = frames.filter(flip) if direction < 0 else frames
    return frames


def _tone_mapped(frames: Any, picture: Picture, folder: Path) -> Any:
    from mindframes_editor.cutting.video.tone_map import write_table

    levels = "pc" if picture.decoder.color_range == FULL_RANGE else "tv"
    frames = frames.filter("scale", in_color_matrix="bt2020", in_range=levels).filter("format", "gbrp10le")
    return frames.filter("lut3d", file=write_table(picture.decoder.color_trc, folder / "sdr.cube"))
