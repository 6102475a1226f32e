"""The steady part of a measure's change over a viewing, as electrodes settle and the viewer tires.

A line fitted through ten good minutes at the start of an hour would take them for drift. What tells the two
apart is that a good stretch has edges, so raised stretches (plateaus) are fitted together with the trend, and
only the trend is taken out.
"""

from dataclasses import dataclass

import numpy as np

from mindframes_classifier.screening import Mask
from mindframes_classifier.viewing import Floats

MIN_INTERVALS = 5
SETTLING_SHARES = (1 / 4, 1 / 10, 1 / 25)  # time constants, as shares of the viewing
MIN_SETTLING_S = 60
MIN_PLATEAU_DEVIATIONS = 2.5  # its height, in deviations from one interval to the next
MAX_PLATEAU_SHARE = 0.75
MAX_PLATEAUS = 6
# What a term must take from the sum of squares to be kept, in variances.
SETTLING_COST, PLATEAU_COST = 10, 16
# Between these lengths a slope comes to be taken for drift. In a shorter viewing it must be beyond doubt.
DRIFTING_S = (240, 600)
BEYOND_DOUBT = (3, 5)  # standard errors
_MAX_EDGES = 200


@dataclass(frozen=True)
class Drift:
    """A linear map from a value for each interval to the trend in it, which has a mean of 0."""

    shapes: Floats  # (n_intervals, n_shapes)
    solver: Floats  # (n_shapes, n_intervals): from the values to the size of each shape
    belief: float  # from 0 to 1: how far the trend is taken for drift

    @classmethod
    def fit(cls, values: Floats, times_s: Floats, known: Mask) -> "Drift":
        """Choose the trend's shape, and the plateaus that it must leave alone, from the `known` intervals."""
        rows = np.flatnonzero(known)[np.argsort(times_s[known])]
        length_s = float(np.ptp(times_s[rows])) if len(rows) >= MIN_INTERVALS else 0
        if not length_s:
            return cls(np.zeros((len(values), 0)), np.zeros((0, len(values))), 0)
        elapsed = np.clip(np.nan_to_num(times_s - times_s[rows[0]]) / length_s, 0, 1)[:, None]
        scaled = values[rows] / _local_deviation(values[rows])
        candidates = [elapsed] + [
            np.hstack([elapsed, np.exp(-elapsed / share)])
            for share in SETTLING_SHARES
            if share * length_s >= MIN_SETTLING_S
        ]
        fits = [(*_with_plateaus(scaled, shapes[rows]), shapes) for shapes in candidates]
        _, design, shapes = min(fits, key=lambda fit: fit[0])
        solver = np.zeros((shapes.shape[1], len(values)))
        solver[:, rows] = np.linalg.pinv(design)[: len(solver)]
        slope_errors = abs(solver[0, rows] @ scaled) / np.linalg.norm(solver[0])
        belief = max(np.interp(length_s, DRIFTING_S, (0, 1)), np.interp(slope_errors, BEYOND_DOUBT, (0, 1)))
        return cls(shapes - shapes[rows].mean(axis=0), solver, float(belief))

    def trend(self, values: Floats) -> Floats:
        trend: Floats = self.shapes @ (self.solver @ values)
        return trend

    def removed_from(self, values: Floats) -> Floats:
        return values - self.belief * self.trend(values)


def _local_deviation(values: Floats) -> float:
    """From the steps between neighbours, which neither a trend nor a few edges enlarge."""
    steps = np.diff(values)
    return max(float(np.median(np.abs(steps - np.median(steps)))) / 0.954, 1e-6)


def _with_plateaus(values: Floats, shapes: Floats) -> tuple[float, Floats]:
    """Add the best plateau for as long as one pays its cost. Gives the total cost, and the design matrix."""
    n_values = len(values)
    edges = np.linspace(0, n_values, min(n_values, _MAX_EDGES) + 1).round().astype(np.intp)
    lengths = edges - edges[:, None]
    allowed = (lengths > 0) & (lengths <= MAX_PLATEAU_SHARE * n_values)
    design = np.column_stack([shapes, np.ones(n_values)])
    for n_plateaus in range(min(MAX_PLATEAUS, n_values // 3) + 1):
        basis = np.linalg.qr(design)[0]
        residuals = values - basis @ (basis.T @ values)
        if n_plateaus == min(MAX_PLATEAUS, n_values // 3):
            break
        # Running sums give the least squares of every plateau at once.
        running = np.cumsum(np.vstack([np.zeros(1 + basis.shape[1]), np.c_[residuals, basis]]), axis=0)[edges]
        sums = running[:, 0] - running[:, :1]
        products = running[:, 1:] @ running[:, 1:].T
        unexplained = lengths - products.diagonal() - products.diagonal()[:, None] + 2 * products
        heights = sums / np.maximum(unexplained, 1e-3)
        gains = heights * sums * (allowed & (heights >= MIN_PLATEAU_DEVIATIONS))
        first, last = np.unravel_index(gains.argmax(), gains.shape)
        if gains[first, last] < PLATEAU_COST:
            break
        places = np.arange(n_values)
        design = np.column_stack([design, (edges[first] <= places) & (places < edges[last])])
    cost = residuals @ residuals + PLATEAU_COST * n_plateaus + SETTLING_COST * (shapes.shape[1] - 1)
    return float(cost), design
