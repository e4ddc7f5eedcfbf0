"""`facetrain train`."""

import sys
from argparse import Namespace

from facerun.cli.console import emit, warn
from facerun.core.errors import UsageError
from facerun.model.folder import check_writable, is_model
from facerun.model.household import read_household
from facetrain.cli.arguments import choices_of
from facetrain.cli.summary import summarise
from facetrain.data.photos import load_crops, load_people, load_unlabelled
from facetrain.pipelines import PIPELINES
from facetrain.training.choices import choose
from facetrain.training.storing import store, store_from_crops
from facetrain.training.train import train


def run(arguments: Namespace) -> None:
    pipeline = choose(arguments.pipeline, choices_of(arguments))
    if arguments.unlabelled and is_model(arguments.photos):
        raise UsageError("--unlabelled goes with a folder of photos, not with a model folder.")
    if arguments.unlabelled and not pipeline.semi_supervised:
        able = ", ".join(name for name, row in PIPELINES.items() if row.semi_supervised)
        raise UsageError(f"{pipeline.name} has no clustering step, so it cannot use --unlabelled. These can: {able}.")
    check_writable(arguments.out)
    source = read_household(arguments.photos) if is_model(arguments.photos) else None
    if source:
        photos = load_crops(arguments.photos, source, pipeline.geometry)
    else:
        photos = load_people(arguments.photos, pipeline.geometry, cropped=arguments.cropped, force=arguments.force)
    unlabelled = arguments.unlabelled and load_unlabelled(
        arguments.unlabelled, pipeline.geometry, cropped=arguments.cropped
    )
    training = train(pipeline, photos, unlabelled, false_accept=arguments.false_accept, file_format=arguments.format)
    if source:
        notes = store_from_crops(arguments.out, training, source, replacing=arguments.replace)
    else:
        notes = store(
            arguments.out,
            training,
            cropped=arguments.cropped,
            replacing=arguments.replace,
            keep_crops=arguments.keep_crops,
        )
    for note in notes:
        warn(note)
    record, readable = summarise(training, arguments.out)
    if arguments.json or not sys.stdout.isatty():
        warn(readable)  # Whoever pipes the record to a program still has to see the skipped photos.
    emit(record, readable, as_json=arguments.json)
