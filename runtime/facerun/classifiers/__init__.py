"""Classifiers: from embeddings to a distance for each person.

A classifier is a module here with `build(gallery, metric, **classifier_settings) -> Classifier`.
"""

from collections.abc import Callable, Sequence

from facerun.arrays import Floats
from facerun.model.gallery import Gallery
from facerun.model.recipe import Recipe
from facerun.stages import builder

# Probes in, each (rows, components) with at least one row; finite distances of 0 or more out, (probes, people).
Classifier = Callable[[Sequence[Floats]], Floats]


def build_classifier(recipe: Recipe, gallery: Gallery) -> Classifier:
    """The gallery must hold someone."""
    return builder(__name__, recipe.classifier)(gallery, recipe.metric, **recipe.classifier_settings)
