"""LIME (Ribeiro, Singh and Guestrin 2016): hide parts at random, and fit a linear model to what changes."""

import io
from collections.abc import Callable
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from mindframes_content.tracks.encoder import embed
from mindframes_content.tracks.heads import Floats, load_head
from mindframes_content.tracks.pictures import SIDE
from mindframes_shared.contracts.reports.captions import Region, WordWeight
from mindframes_shared.runtime.progress import Progress, ignore, with_progress

Masks = NDArray[np.bool_]  # (n_trials, n_parts), True where the part stays

N_TRIALS = 96
GRID = (4, 3)  # regions grow from this many seeds across and down
COMPACTNESS = 160  # how many levels of colour count as much as the picture's width
KERNEL_WIDTH = 0.25
_OUTLINE = (255, 196, 0)


def lime(n_parts: int, predict: Callable[[Masks], Floats]) -> Floats:
    """What each part adds to the prediction. Trials closer to the whole count for more."""
    masks = np.random.default_rng(0).random((N_TRIALS, n_parts)) < 0.6
    masks[0] = True
    cosine_distance = 1 - np.sqrt(masks.mean(1))
    closeness = np.exp(-((cosine_distance / KERNEL_WIDTH) ** 2) / 4)  # the root of each trial's weight
    design = np.column_stack([masks, np.ones(N_TRIALS)])
    fitted = np.linalg.lstsq(design * closeness[:, None], predict(masks) * closeness)[0]
    return np.asarray(fitted[:-1], np.float32)


def explain_words(caption: str) -> tuple[WordWeight, ...]:
    from mindframes_content.tracks.text import embed_texts

    words = caption.split()
    if not words:
        return ()

    def predict(masks: Masks) -> Floats:
        return load_head("memorability-text").predict(
            embed_texts([" ".join(compress(words, mask)) for mask in masks])
        )

    weights = lime(len(words), predict)
    return tuple(
        WordWeight(word, round(float(weight), 4)) for word, weight in zip(words, weights, strict=True)
    )


def explain_picture(picture: Image.Image, progress: Progress = ignore) -> tuple[tuple[Region, ...], Floats]:
    """The regions, and a map of their weights, (SIDE, SIDE)."""
    small = picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    pixels, labels = np.asarray(small), segment(small)
    blank = pixels.mean((0, 1)).astype(np.uint8)

    def predict(masks: Masks) -> Floats:
        trials = (Image.fromarray(np.where(mask[labels, None], pixels, blank)) for mask in masks)
        return load_head("memorability").predict(
            np.stack(list(embed(with_progress(trials, N_TRIALS, progress))))
        )

    weights = lime(labels.max() + 1, predict)
    regions = []
    for label in np.argsort(-weights):
        rows, columns = np.nonzero(labels == label)
        box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / SIDE
        regions.append(Region(*np.append(box, weights[label]).round(4).tolist()))
    return tuple(regions), weights[labels]


def segment(picture: Image.Image) -> NDArray[np.intp]:
    """Superpixels: k-means on colour and position. Labels count from 0."""
    from scipy.cluster.vq import kmeans, vq

    colours = np.asarray(picture.filter(ImageFilter.GaussianBlur(4)), float)
    points = np.dstack([colours, *np.indices(colours.shape[:2]) * COMPACTNESS / SIDE])
    across, down = (((np.arange(count) + 0.5) * SIDE / count).astype(int) for count in GRID)
    centres, _ = kmeans(points[::4, ::4].reshape(-1, 5), points[np.ix_(down, across)].reshape(-1, 5))
    labels = np.unique(vq(points.reshape(-1, 5), centres)[0], return_inverse=True)[1]
    return labels.reshape(SIDE, SIDE)


def paint(picture: Image.Image, weights: Floats) -> bytes:
    """A JPEG in which brightness follows weight, with regions of half the top weight or more outlined."""
    picture = picture.copy()
    picture.thumbnail((640, 640))
    share = weights.clip(0) / max(float(weights.max()), 1e-6)
    light = Image.fromarray((80 + 175 * share).astype(np.uint8)).resize(
        picture.size, Image.Resampling.BILINEAR
    )
    painted = Image.composite(picture, Image.new("RGB", picture.size), light)
    strong = light.point(lambda level: 255 * (level >= 80 + 175 / 2))
    painted.paste(_OUTLINE, mask=strong.filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(3)))
    file = io.BytesIO()
    painted.save(file, "JPEG", quality=88)
    return file.getvalue()
