"""Simulated viewers, for the tests of learning. Nothing here says anything about real accuracy."""

from dataclasses import replace
from functools import cache

import numpy as np

from mindframes_classifier.learning.labels import Feedback, Rating, label_viewings
from mindframes_shared.domain.playback import steady_playback
from tests.classifier.planting import simulated

N_INTERVALS = 15


@cache
def feedback(seed, viewer="ann", *, contrary=False):
    """A contrary viewer likes the stretches with more alpha and blinks, so `index` is wrong about them."""
    liked = np.random.default_rng(seed).permutation(N_INTERVALS) < 4
    features = simulated(np.where(liked != contrary, 0.8, 0.2), seed).features()
    ratings = tuple(Rating(20 * index, 20 * index + 20, 5 if yes else 2) for index, yes in enumerate(liked))
    return Feedback(
        f"{viewer}-{seed}",
        viewer,
        features,
        steady_playback(),
        20 * N_INTERVALS,
        ratings,
        name=f"talk {seed}",
    )


def labelled(seeds, viewer="ann", *, contrary=False):
    return label_viewings([feedback(seed, viewer, contrary=contrary) for seed in seeds])


def shuffled(viewings, seed):
    random = np.random.default_rng(seed)
    return [replace(one, labels=random.permutation(one.labels)) for one in viewings]
