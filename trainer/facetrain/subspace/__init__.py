"""Masks, subspaces and clustering as scikit-learn estimators."""

from facetrain.subspace.bhattacharyya import BhattacharyyaProjection
from facetrain.subspace.kmeans import UNLABELLED, ConstrainedKMeans
from facetrain.subspace.lda import ShrunkLDA
from facetrain.subspace.linear import LinearStep, UnitScale
from facetrain.subspace.lpp import RidgeLPP, SvdLPP
from facetrain.subspace.masks import DiscriminantMask, ZigzagMask, ZonalMask
from facetrain.subspace.pca import GramPCA

__all__ = [
    "UNLABELLED",
    "BhattacharyyaProjection",
    "ConstrainedKMeans",
    "DiscriminantMask",
    "GramPCA",
    "LinearStep",
    "RidgeLPP",
    "ShrunkLDA",
    "SvdLPP",
    "UnitScale",
    "ZigzagMask",
    "ZonalMask",
]
