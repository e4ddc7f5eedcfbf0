"""Classifiers: from embeddings to a distance for each person.

A classifier is a module here with `build(gallery, metric, **classifier_settings) -> Classifier`.
"""

from collections.abc import Callable, Sequence

from facerun.core.arrays import Floats

# Probes in, each (rows, components) with at least one row; finite distances of 0 or more out, (probes, people).
Classifier = Callable[[Sequence[Floats]], Floats]
