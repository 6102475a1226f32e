"""One picture of the whole reel: a tile for each moment, under a strip that shows where they lie."""

import io
import math

from PIL import Image, ImageDraw, ImageOps

from mindframes_editor.exports.fonts import best_font, drawable, wrap
from mindframes_editor.exports.highlights import Card, Files, View

TILE_WIDTH, PICTURE_HEIGHT, TEXT_HEIGHT, GAP, HEADER_HEIGHT = 320, 180, 66, 16, 150
MAX_TILES = 400
PAPER, INK, FAINT, BLANK, ACCENT = "#ffffff", "#1b1d24", "#5b6070", "#dfe2ea", "#b4470f"


def storyboard(view: View, name: str) -> Files:
    cards = view.cards[:MAX_TILES]
    columns = max(3, min(len(cards), 4), math.ceil(math.sqrt(len(cards))))
    step_x, step_y = TILE_WIDTH + GAP, PICTURE_HEIGHT + TEXT_HEIGHT + GAP
    size = (GAP + columns * step_x, HEADER_HEIGHT + math.ceil(len(cards) / columns) * step_y)
    sheet = Image.new("RGB", size, PAPER)
    _draw_header(sheet, view, shown=len(cards))
    for index, card in enumerate(cards):
        row, column = divmod(index, columns)
        sheet.paste(
            _tile(card, view.pictures.get(card.number)), (GAP + column * step_x, HEADER_HEIGHT + row * step_y)
        )
    sheet.save(jpeg := io.BytesIO(), "JPEG", quality=88, subsampling=0)
    return {name: jpeg.getvalue()}


def _draw_header(sheet: Image.Image, view: View, shown: int) -> None:
    highlights = view.highlights
    draw = ImageDraw.Draw(sheet)
    summary = view.summary + (" Simulated recording." if highlights.scores.simulated else "")
    summary += f" The first {shown} are shown." if shown < len(view.cards) else ""
    _write(draw, (GAP, GAP), view.title, INK, 24, width=sheet.width - 2 * GAP)
    _write(draw, (GAP, GAP + 32), summary, FAINT, 15, width=sheet.width - 2 * GAP)

    def bar(start_s: float, end_s: float, top: float, bottom: float, colour: str) -> None:
        left, right = (GAP + (sheet.width - 2 * GAP) * s / highlights.duration_s for s in (start_s, end_s))
        draw.rectangle((left, top, right, bottom), colour)

    base = HEADER_HEIGHT - 2 * GAP
    for interval in highlights.scores.intervals:
        if interval.score is not None:
            bar(interval.start_s, interval.end_s, base - 1 - 40 * interval.score, base, BLANK)
    for moment in highlights.moments:
        bar(moment.start_s, moment.end_s, base + 3, base + 9, ACCENT)


def _tile(card: Card, jpeg: bytes | None) -> Image.Image:
    tile = Image.new("RGB", (TILE_WIDTH, PICTURE_HEIGHT + TEXT_HEIGHT), PAPER)
    draw = ImageDraw.Draw(tile)
    draw.rectangle((0, 0, TILE_WIDTH, PICTURE_HEIGHT - 1), INK if jpeg else BLANK)
    if jpeg:
        picture = ImageOps.pad(Image.open(io.BytesIO(jpeg)), (TILE_WIDTH, PICTURE_HEIGHT), color=INK)
        tile.paste(picture)
    else:
        centre = (TILE_WIDTH / 2, PICTURE_HEIGHT / 2)
        draw.text(centre, str(card.number), FAINT, best_font("", 64), anchor="mm")
    _write(draw, (0, PICTURE_HEIGHT + 6), card.times, ACCENT, 16, width=TILE_WIDTH)
    _write(draw, (0, PICTURE_HEIGHT + 28), card.gist, INK, 14, width=TILE_WIDTH, lines=2)
    return tile


def _write(
    draw: ImageDraw.ImageDraw,
    place: tuple[int, int],
    text: str,
    colour: str,
    size: int,
    *,
    width: int,
    lines: int = 1,
) -> None:
    font = best_font(text, size)
    for number, line in enumerate(wrap(drawable(text, font), font, width, lines)):
        draw.text((place[0], place[1] + number * (size + 4)), line, colour, font)
