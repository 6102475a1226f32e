import csv
import io
import json
import subprocess
import zipfile

import numpy as np
import pytest
from PIL import Image, ImageDraw

from mindframes.main import build_parser
from mindframes_content import models
from tests.support import DATA

MEDIA = DATA / "video"
needs_models = pytest.mark.skipif(not models.is_installed(), reason="the content extra is not installed")


def ffmpeg(*arguments, **options):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, **options)
    return arguments[-1]


def spoken(path, text, *, before="anullsrc=d=0.1"):
    """By FFmpeg's synthesiser, after another sound."""
    inputs = ["-f", "lavfi", "-i", before, "-f", "lavfi", "-i", f"flite=text='{text}':voice=slt"]
    return ffmpeg(*inputs, "-filter_complex", "concat=n=2:v=0:a=1", path)


def command(*arguments):
    """A command's JSON, from this process, where the models are already loaded."""
    args = build_parser(arguments[0]).parse_args(list(map(str, arguments)))
    return json.loads(json.dumps(args.run(args).data, allow_nan=False))


def shape(colour, box=(60, 60, 160, 160)):
    picture = Image.new("RGB", (224, 224), "white")
    ImageDraw.Draw(picture).ellipse(box, fill=colour)
    return picture


def slideshow(path, pictures, *options, size=(320, 240), seconds=1):
    """Each picture in turn, at 5 frames a second."""
    data = b"".join(np.asarray(picture.resize(size)).tobytes() * 5 * seconds for picture in pictures)
    source = f"-f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r 5 -i -".split()
    return ffmpeg(*source, *options, "-pix_fmt", "yuv420p", "-preset", "veryfast", path, input=data)


def rated(name):
    """The rows of a rated set's table, by id."""
    with (DATA / "content" / name / "labels.csv").open(encoding="utf-8") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


def oasis(title):
    (name,) = (name for name, row in rated("oasis").items() if row["title"] == title)
    with zipfile.ZipFile(DATA / "content" / "oasis" / "images.zip") as pictures:
        return Image.open(io.BytesIO(pictures.read(f"{name}.jpg"))).convert("RGB")
