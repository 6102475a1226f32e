"""The demo's video: three minutes of subtitled slides, each showing how interesting it is meant to be."""

import io
import subprocess
from pathlib import Path

from mindframes_shared.domain.timeline import Cue
from mindframes_shared.domain.times import format_time

TITLE = "A short talk about octopuses"
SLIDE_S = 20
SIZE = (640, 360)
# Each slide: its heading, the simulated viewer's interest, and what is said.
SLIDES = (
    ("Welcome", 0.3, "Good morning, and thank you for coming.", "Can you hear me at the back?"),
    ("Housekeeping", 0.1, "The exits are behind you.", "Please silence your phones."),
    ("Three hearts", 1.0, "An octopus has three hearts.", "Two of them serve only the gills."),
    ("Our funding", 0.2, "We thank the committee.", "The forms were sent in on time."),
    ("The org chart", 0.0, "This box reports to that box.", "That box reports to this one."),
    ("A slide that will not load", 0.2, "It worked this morning.", "Bear with me."),
    ("Arms that taste", 0.95, "Its suckers taste what they touch.", "Most of its neurons are in its arms."),
    ("References", 0.1, "These are too small to read.", "I will send them round."),
    ("Questions", 0.3, "We are out of time.", "Lunch is next door."),
)
INTEREST = [interest for _, interest, *_ in SLIDES for _ in range(SLIDE_S)]
TRANSCRIPT = tuple(
    Cue(index * SLIDE_S + start_s, index * SLIDE_S + start_s + 7.5, sentence)
    for index, (_, _, *sentences) in enumerate(SLIDES)
    for start_s, sentence in zip((1, 9), sentences, strict=True)
)


def write_demo_video(path: Path) -> None:
    import ffmpeg

    from mindframes_shared.media.probe import file_url

    video = ffmpeg.input("pipe:", format="mjpeg", framerate=1)
    # A soft note that rises with each slide, so that a cut can be heard.
    note = f"0.05*sin(2*PI*(220+30*floor(t/{SLIDE_S}))*t)*exp(-2*mod(t\\,2))"
    audio = ffmpeg.input(f"aevalsrc={note}:s=8000:d={len(INTEREST)}", format="lavfi")
    settings = {"vcodec": "libx264", "preset": "ultrafast", "r": 10, "g": 10, "pix_fmt": "yuv420p"}
    command = ffmpeg.output(video, audio, file_url(path), acodec="aac", **settings).compile()
    subprocess.run(command, input=_pictures(), capture_output=True, check=True)


def _pictures() -> bytes:
    """A JPEG for each second."""
    from PIL import Image, ImageDraw

    jpegs = io.BytesIO()
    for index, (heading, interest, *_) in enumerate(SLIDES):
        slide = Image.new("RGB", SIZE, "#9a3a0a" if interest > 0.5 else "#262a36")
        draw = ImageDraw.Draw(slide)
        draw.text((320, 130), heading, "white", font_size=44, anchor="mm")
        draw.text((170, 215), "Simulated interest", "white", font_size=18, anchor="ls")
        draw.rectangle((170, 225, 470, 240), outline="white")
        draw.rectangle((170, 225, 170 + 300 * interest, 240), "white")
        for time_s in range(index * SLIDE_S, (index + 1) * SLIDE_S):
            frame = slide.copy()
            ImageDraw.Draw(frame).text((620, 20), format_time(time_s), "white", font_size=24, anchor="ra")
            frame.save(jpegs, "JPEG", quality=90)
    return jpegs.getvalue()
