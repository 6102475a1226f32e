"""Classifiers that compare an epoch with the average response to each kind of event.

Two append those averages to the epoch, as it is or through xDAWN's spatial filters, and take the
covariance to the tangent space (Barachant and Congedo). A third weighs the waveform itself.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, signal, special

from mindframes_classifier.events.published import Arrays
from mindframes_classifier.models.inputs import on_eigenvalues
from mindframes_classifier.scoring.viewing import Floats

N_FILTERS = 2  # for each kind of event
SHRINKAGE = 0.05  # also keeps a covariance invertible when an electrode is left out


def fit_evoked(epochs_uv: Floats, labels: NDArray[np.bool_]) -> Arrays:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.linear_model import LogisticRegression

    averages = np.array([epochs_uv[labels == kind].mean(axis=0) for kind in (False, True)])
    filters = xdawn_filters(averages, _covariances(np.hstack(list(epochs_uv))[None])[0])
    arrays = {
        "erp_filters": np.eye(epochs_uv.shape[1]),
        "erp_averages": np.vstack(list(averages)),
        "xdawn_filters": np.vstack(list(filters)),
        "xdawn_averages": np.vstack(list(filters @ averages)),
    }
    fitted = {
        "waveform": LinearDiscriminantAnalysis("lsqr", shrinkage="auto").fit(_waveform(epochs_uv), labels)
    }
    for name in ("erp", "xdawn"):
        covariances = _covariances_with_averages(arrays, name, epochs_uv)
        reference = arrays[f"{name}_reference"] = covariances.mean(axis=0)
        fitted[name] = LogisticRegression(max_iter=1000).fit(tangent_space(covariances, reference), labels)
    for name, linear in fitted.items():
        arrays |= {f"{name}_weights": linear.coef_[0], f"{name}_bias": linear.intercept_}
    return arrays


def predict_evoked(arrays: Arrays, epochs_uv: Floats) -> dict[str, Floats]:
    inputs = {
        name: tangent_space(_covariances_with_averages(arrays, name, epochs_uv), arrays[f"{name}_reference"])
        for name in ("erp", "xdawn")
    } | {"waveform": _waveform(epochs_uv)}
    log_odds = {
        name: values @ arrays[f"{name}_weights"] + arrays[f"{name}_bias"] for name, values in inputs.items()
    }
    log_odds["default"] = np.mean(list(log_odds.values()), axis=0)
    return {name: special.expit(values) for name, values in log_odds.items()}


def xdawn_filters(averages: Floats, noise: Floats) -> Floats:
    """For each average response, the mixes of electrodes in which it stands highest above the noise."""
    centred = averages - averages.mean(axis=2, keepdims=True)
    filters = np.array([linalg.eigh(one @ one.T, noise)[1].T[::-1][:N_FILTERS] for one in centred])
    unit_filters: Floats = filters / np.linalg.norm(filters, axis=2, keepdims=True)
    return unit_filters


def tangent_space(covariances: Floats, reference: Floats) -> Floats:
    """As pyRiemann's, which takes a second or two to import."""
    whitener = on_eigenvalues(reference, lambda values: values**-0.5)
    rows, columns = np.triu_indices(len(reference))
    logarithms = on_eigenvalues(whitener @ covariances @ whitener, np.log)
    vectors: Floats = logarithms[:, rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
    return vectors


def _covariances_with_averages(arrays: Arrays, name: str, epochs_uv: Floats) -> Floats:
    averages = arrays[f"{name}_averages"]
    repeated = np.broadcast_to(averages, (len(epochs_uv), *averages.shape))
    return _covariances(np.concatenate([repeated, arrays[f"{name}_filters"] @ epochs_uv], axis=1))


def _covariances(signals: Floats) -> Floats:
    """Shrunk towards the identity by a fixed share."""
    centred = signals - signals.mean(axis=2, keepdims=True)
    covariances = centred @ centred.swapaxes(1, 2) / signals.shape[2]
    n_rows = signals.shape[1]
    variances = np.trace(covariances, axis1=1, axis2=2)[:, None, None] / n_rows
    shrunk: Floats = (1 - SHRINKAGE) * covariances + SHRINKAGE * variances * np.eye(n_rows)
    return shrunk


def _waveform(epochs_uv: Floats) -> Floats:
    coarse: Floats = signal.resample_poly(epochs_uv, 1, 3, axis=2).reshape(len(epochs_uv), -1)
    return coarse
