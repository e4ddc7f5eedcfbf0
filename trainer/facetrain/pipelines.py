"""Every pipeline, as one table. Each row holds its best measured settings, and the paper's where they differ."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any

from facerun.model.model import Model
from facerun.model.recipe import Recipe
from facerun.vision.align import ChipGeometry
from facetrain.subspace import (
    BhattacharyyaProjection,
    ConstrainedKMeans,
    DiscriminantMask,
    GramPCA,
    RidgeLPP,
    ShrunkLDA,
    SvdLPP,
    ZigzagMask,
    ZonalMask,
)

CLASSIFIER_SETTINGS: dict[str, dict[str, Any]] = {"match": {"least_keypoints": 15}, "bhattacharyya": {"shrinkage": 0.3}}


@dataclass(frozen=True, slots=True)
class Feature:
    module: str  # of facerun.features
    side: int
    settings: dict[str, Any] = field(default_factory=dict)

    def but(self, **settings: Any) -> "Feature":
        return replace(self, settings=self.settings | settings)


@dataclass(frozen=True, slots=True, eq=False)
class Pipeline:
    name: str
    about: str
    feature: Feature
    steps: tuple[Any, ...] = ()  # unfitted estimators; ConstrainedKMeans among them labels the unnamed photos
    classifier: str = "nn"
    metric: str = "l2"
    light: str = "none"
    counted: type[Any] | None = None  # the step whose size `--components` sets
    paper: dict[str, Any] = field(default_factory=dict)  # arguments of `but`
    base: Model | None = None  # the pretrained model, once it is loaded

    @property
    def pretrained(self) -> bool:
        return self.feature is PRETRAINED

    @property
    def has_keypoints(self) -> bool:
        return self.feature.module == "sift"

    @property
    def semi_supervised(self) -> bool:
        return any(isinstance(step, ConstrainedKMeans) for step in self.steps)

    @property
    def components(self) -> int | float | None:
        return next((step.n_components for step in self.steps if type(step) is self.counted), None)

    @property
    def geometry(self) -> ChipGeometry:
        return self.base.recipe.chip if self.base else ChipGeometry.around_face(self.feature.side)

    def recipe(self, geometry: ChipGeometry) -> Recipe:
        if self.base:
            return replace(self.base.recipe, chip=geometry)
        feature, settings = self.feature, CLASSIFIER_SETTINGS.get(self.classifier, {})
        return Recipe(
            self.name, geometry, feature.module, feature.settings, self.light, self.classifier, settings, self.metric
        )

    def tuned(self, kind: type[Any] | None, **settings: Any) -> "Pipeline":
        """Return the pipeline with other settings for its step of this kind, if it has one."""
        steps = (copy.copy(step).set_params(**settings) if type(step) is kind else step for step in self.steps)
        return replace(self, steps=tuple(steps))

    def but(self, *, components: int | float | None = None, **fields: Any) -> "Pipeline":
        changed = replace(self, **fields)
        return changed if components is None else changed.tuned(self.counted, n_components=components)

    def as_in_paper(self) -> "Pipeline":
        return self.but(**self.paper)


PRETRAINED = Feature("pretrained", 0)
PIXELS = Feature("pixels", 64)
DCT = Feature("dct", 32)
GABOR = Feature("gabor", 64, {"step": 8, "power": 0.5})
PLAIN_LBP = Feature("patterns", 64, {"coding": "lbp", "grid": 4, "radius": 1, "smooth": 0.0, "gain": 0.0, "power": 1.0})
LBP = PLAIN_LBP.but(grid=3, radius=2, smooth=1.0, power=0.5)
LDP = PLAIN_LBP.but(coding="sign", smooth=2.0, power=0.5)
THRESHOLDED = LDP.but(coding="threshold", grid=3, radius=2, gain=0.04)
SIFT = Feature("sift", 64, {"descriptor": "opencv", "contrast": 0.02, "reach": 6.0, "most": 40})
PATCHES = SIFT.but(descriptor="gradients", most=64)

_NN_L2 = {"classifier": "nn", "metric": "l2"}
_NN_CHI2 = {"classifier": "nn", "metric": "chi2"}
_GABOR_PAPER = {"feature": GABOR.but(power=1.0), "classifier": "nfl", "metric": "l1", "components": 0.8}
_GAUSSIANS = {"classifier": "bhattacharyya", "metric": "none"}

_MASKS = {
    "zigzag": ("the first DCT coefficients in JPEG order", (ZigzagMask(60),)),
    "odct": ("the most discriminant DCT coefficients", (DiscriminantMask(80),)),
    "zm-odct": ("odct within a zonal mask", (ZonalMask(), DiscriminantMask(80))),
    "ccodct": ("odct on clustered, partly named photos", (ConstrainedKMeans(), DiscriminantMask(80))),
    "zm-ccodct": ("ccodct within a zonal mask", (ZonalMask(), ConstrainedKMeans(), DiscriminantMask(80))),
    "zigzag-ccodct": ("ccodct within a zigzag mask", (ZigzagMask(150), ConstrainedKMeans(), DiscriminantMask(80))),
}
_THEN_SUBSPACE = ("zigzag", "odct", "zm-odct", "zm-ccodct")


def _dct(mask: str, subspace: str = "", *after: Any, metric: str = "l1") -> Pipeline:
    about, steps = _MASKS[mask]
    name, about = (f"{mask}-{subspace}", f"{mask}, then {subspace.upper()}") if subspace else (mask, about)
    return Pipeline(name, about, DCT, steps + after, "nfl", metric, counted=type(steps[-1]), paper=_NN_L2)


# fmt: off
_ROWS = (
    Pipeline("distilled", "a small shipped network; the default", PRETRAINED),
    Pipeline("fusion", "joined Gabor and gradient features, and a shipped subspace", PRETRAINED),
    Pipeline("resnet", "dlib's ResNet, from --weights", PRETRAINED),
    Pipeline("onnx", "any embedder of 112x112 chips, from --weights", PRETRAINED),
    Pipeline("pixels-pca", "Eigenfaces", PIXELS, (GramPCA(100),), "nfl", counted=GramPCA, paper=_NN_L2),
    Pipeline("pixels-lda", "Fisherfaces", PIXELS, (GramPCA(200), ShrunkLDA()), "nn", "cosine", counted=GramPCA,
             paper=_NN_L2),
    Pipeline("lbp", "local binary patterns", LBP, paper={"feature": PLAIN_LBP, **_NN_CHI2}),
    Pipeline("ldp", "second-order local derivative patterns", LDP,
             paper={"feature": PLAIN_LBP.but(coding="sign"), **_NN_CHI2}),
    Pipeline("ldp-pca", "LDP with thresholded coding, then PCA", THRESHOLDED, (GramPCA(150),), counted=GramPCA,
             paper={"feature": PLAIN_LBP.but(coding="threshold", gain=0.08), "components": 100, **_NN_L2}),
    Pipeline("gabor-pca", "Gabor magnitudes, then PCA", GABOR, (GramPCA(200, whiten=0.5),), "nfl", "cosine",
             counted=GramPCA, paper={"steps": (GramPCA(),), **_GABOR_PAPER}),
    Pipeline("gabor-lda", "Gabor magnitudes, then PCA and LDA", GABOR, (GramPCA(200), ShrunkLDA()), counted=GramPCA,
             paper=_GABOR_PAPER),
    Pipeline("sift", "OpenCV's SIFT descriptors", SIFT, (), "match", "cosine", paper=_GAUSSIANS),
    Pipeline("lpp-sift", "SIFT patches, then LPP with a ridge", PATCHES, (RidgeLPP(40),), "match", "cosine",
             counted=RidgeLPP, paper=_GAUSSIANS),
    Pipeline("bslpp", "pixels, then LPP refined on the Bhattacharyya bound", PIXELS,
             (SvdLPP(rank=80), BhattacharyyaProjection(25)), "nn", "cosine", counted=BhattacharyyaProjection,
             paper=_NN_L2),
    Pipeline("svd-lpp-sift", "SIFT patches, then SVD-LPP refined on the Bhattacharyya bound", PATCHES,
             (SvdLPP(), BhattacharyyaProjection(40)), "match", "cosine", counted=BhattacharyyaProjection,
             paper=_GAUSSIANS),
    *(_dct(mask) for mask in _MASKS),
    *(_dct(mask, "pca", GramPCA(0.8)) for mask in _THEN_SUBSPACE),
    *(_dct(mask, "lda", ShrunkLDA(), metric="cosine") for mask in _THEN_SUBSPACE),
)
# fmt: on
PIPELINES = {row.name: row for row in _ROWS}
