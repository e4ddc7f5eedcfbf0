"""The Bhattacharyya distance from the Gaussian of a probe's descriptors to that of each person's."""

import numpy as np

from facerun.arrays import Floats
from facerun.classifiers import Classifier
from facerun.model.gallery import Gallery


def gaussian_distances(
    mean: Floats, covariance: Floats, means: Floats, covariances: Floats, half_log_dets: Floats
) -> Floats:
    """Return the distances from one Gaussian to several, given `half_log_det` of their covariances."""
    # Bordering Σ with the gap g makes the last row of its Cholesky factor L⁻¹g, which saves a solve.
    size = len(mean)
    bordered = np.empty((len(means), size + 1, size + 1))
    bordered[:, :size, :size] = (covariances + covariance) / 2
    bordered[:, size, :size] = bordered[:, :size, size] = means - mean
    bordered[:, size, size] = 1e30
    factors = np.linalg.cholesky(bordered)
    spread = np.log(factors.diagonal(axis1=1, axis2=2)[:, :size]).sum(axis=1)
    gaps = factors[:, size, :size]
    return np.maximum(np.vecdot(gaps, gaps) / 8 + spread - (half_log_det(covariance) + half_log_dets) / 2, 0)


def half_log_det(covariances: Floats) -> Floats:
    return np.linalg.slogdet(covariances)[1] / 2


def build(gallery: Gallery, metric: str, shrinkage: float) -> Classifier:
    """A face has about as many keypoints as dimensions, so covariances shrink toward the mean variance."""
    floor = shrinkage * max(float(gallery.embeddings.var(axis=0).mean()), 1e-9) * np.eye(gallery.embeddings.shape[1])

    def gaussian(rows: Floats) -> tuple[Floats, Floats]:
        mean = rows.mean(axis=0, dtype=np.float64)
        centred = rows - mean
        return mean, (1 - shrinkage) / len(rows) * (centred.T @ centred) + floor

    people = [gaussian(rows) for rows in np.split(gallery.embeddings, gallery.starts[1:])]
    means, covariances = (np.stack(column) for column in zip(*people, strict=True))
    enrolled = means, covariances, half_log_det(covariances)
    return lambda probes: np.array([gaussian_distances(*gaussian(probe), *enrolled) for probe in probes], np.float32)
