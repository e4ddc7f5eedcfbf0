"""The Bhattacharyya distance from the Gaussian of a probe's descriptors to that of each person's."""

import numpy as np

from facerun.classifiers import Classifier
from facerun.classifiers.gallery import Gallery
from facerun.core.arrays import Floats


def half_log_det(covariances: Floats) -> Floats:
    return np.linalg.slogdet(covariances)[1] / 2


def build(gallery: Gallery, metric: str, shrinkage: float) -> Classifier:
    """A face has few keypoints for its dimensions, so covariances shrink toward the gallery's mean variance."""
    size = gallery.embeddings.shape[1]
    floor = shrinkage * max(float(gallery.embeddings.var(axis=0).mean()), 1e-9) * np.eye(size)

    def gaussian(rows: Floats) -> tuple[Floats, Floats]:
        """Return the mean, and the rows R that make the covariance RᵀR + floor."""
        mean = rows.mean(axis=0, dtype=np.float64)
        return mean, (rows - mean) * np.sqrt((1 - shrinkage) / len(rows))

    people = [gaussian(rows) for rows in np.split(gallery.embeddings, gallery.starts[1:])]
    means = np.stack([mean for mean, _ in people])
    covariances = np.stack([roots.T @ roots + floor for _, roots in people])
    # Twice a pair's mean covariance is a part known now plus the probe's RᵀR. By Woodbury's identity, that
    # leaves a matrix of keypoints × keypoints to factorise for each person, whatever the dimensions.
    whitenings = np.linalg.inv(np.linalg.cholesky(covariances + floor)).swapaxes(1, 2).astype(np.float32, order="C")
    constants = half_log_det(covariances + floor) - half_log_det(covariances) / 2 - size * np.log(2) / 2

    def distances(probe: Floats) -> Floats:
        mean, roots = gaussian(probe)
        rows = np.empty((len(means), len(roots) + 1, size), np.float32)
        rows[:, :-1], rows[:, -1] = roots, means - mean
        rows = rows @ whitenings
        # With the gap between the means as the last row, the last pivot is the Mahalanobis term.
        pivots = np.linalg.cholesky(rows @ rows.swapaxes(1, 2) + np.eye(len(roots) + 1)).diagonal(axis1=1, axis2=2)
        spread = constants + np.log(pivots[:, :-1]).sum(axis=1) - half_log_det(roots.T @ roots + floor) / 2
        return np.maximum((pivots[:, -1] ** 2 - 1) / 4 + spread, 0)

    return lambda probes: np.array([distances(probe) for probe in probes], np.float32)
