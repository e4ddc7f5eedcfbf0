"""What each `facetrain` command does with its arguments. Each imports only what it needs."""

import os
import sys
from argparse import Namespace
from dataclasses import asdict, fields
from pathlib import Path
from tempfile import NamedTemporaryFile

from facerun.console import emit, warn
from facerun.errors import FacerunError, UsageError
from facerun.model.folder import DATA_FILES, MANIFEST, check_writable, has_model, read_model
from facetrain.choices import Choices, choose, choose_several
from facetrain.pipelines import PIPELINES


def _choices(arguments: Namespace) -> Choices:
    return Choices(**{field.name: getattr(arguments, field.name) for field in fields(Choices)})


def train(arguments: Namespace) -> None:
    from facerun.household import store
    from facetrain.photos import load_people, load_unlabelled
    from facetrain.summary import summarise
    from facetrain.train import train as train_model

    pipeline = choose(arguments.pipeline, _choices(arguments))
    if arguments.unlabelled and not pipeline.semi_supervised:
        able = ", ".join(name for name, row in PIPELINES.items() if row.semi_supervised)
        raise UsageError(f"{pipeline.name} has no clustering step, so it cannot use --unlabelled. These can: {able}.")
    check_writable(arguments.out)
    photos = load_people(arguments.photos, pipeline.geometry, cropped=arguments.cropped)
    unlabelled = arguments.unlabelled and load_unlabelled(
        arguments.unlabelled, pipeline.geometry, cropped=arguments.cropped
    )
    training = train_model(
        pipeline, photos, unlabelled, false_accept=arguments.false_accept, file_format=arguments.format
    )
    for note in store(arguments.out, training.model, replace=arguments.replace):
        warn(note)
    record, readable = summarise(training, arguments.out)
    if arguments.json or not sys.stdout.isatty():
        warn(readable)  # Whoever pipes the record to a program still has to see the skipped photos.
    emit(record, readable, as_json=arguments.json)


def evaluate(arguments: Namespace) -> None:
    from facetrain.evaluate import report, run
    from facetrain.evaluate.results import Result
    from facetrain.evaluate.workers import open_workers

    names = [name.strip() for given in arguments.pipeline or ["fusion"] for name in given.split(",") if name.strip()]
    chosen, rate = choose_several(names, _choices(arguments)), arguments.false_accept
    _check_target(arguments.report)
    protocol = run.Protocol(
        arguments.photos, arguments.cropped, arguments.train_per_person, arguments.splits, arguments.seed
    )
    results: list[Result] = []
    with open_workers(arguments.jobs, arguments.scheduler) as workers:
        for result in run.evaluate(chosen, protocol, workers):
            record, title = result.to_json(rate), "" if results else report.line(report.header(rate)) + "\n"
            emit(record, title + report.line(report.cells(record)), as_json=arguments.json)
            results.append(result)
    if arguments.report:
        _write(arguments.report, report.report(results, protocol, rate))
        warn(f"The report is in {arguments.report}.")


def reproduce(arguments: Namespace) -> None:
    from facetrain.evaluate.workers import open_workers
    from facetrain.reproduce import report, run_experiments
    from facetrain.reproduce.bench import Bench

    _check_target(arguments.report)
    sections = []
    with open_workers(arguments.jobs, arguments.scheduler) as workers:
        bench = Bench(arguments.data, arguments.splits, arguments.seed, workers)
        for section in run_experiments(bench):
            for claim in section.claims:
                readable = f"{claim.verdict:14} {claim.claim}: {claim.ours} (paper: {claim.paper})"
                emit({"experiment": section.title} | asdict(claim), readable, as_json=arguments.json)
            sections.append(section)
    if arguments.report:
        _write(arguments.report, report(sections, bench))
        warn(f"The report is in {arguments.report}.")


def export(arguments: Namespace) -> None:
    from facetrain.standalone import standalone

    _check_target(arguments.standalone)
    model = read_model(arguments.model)
    _write(arguments.standalone, standalone(model))
    record = {"standalone": str(arguments.standalone), "people": len(model.gallery.photo_counts())}
    emit(record, f"Wrote {record['standalone']} with {record['people']} people.", as_json=arguments.json)


def pipelines(arguments: Namespace) -> None:
    for row in PIPELINES.values():
        settings = (
            {}
            if row.pretrained
            else {key: getattr(row, key) for key in ("classifier", "metric", "light", "components")}
        )
        shown = " ".join(str(value) for value in settings.values() if value not in (None, "none"))
        record = {"pipeline": row.name, "about": row.about} | settings
        emit(record, f"{row.name:14} {shown or 'pretrained':16} {row.about}", as_json=arguments.json)


def _check_target(path: Path | None) -> None:
    """Refuse, before the slow work, a file that cannot or must not be written."""
    if path is None:
        return
    if path.exists() and not path.is_file():
        raise FacerunError(f"{path} is not a plain file. Give the name of a file to write.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise FacerunError(
            f"Cannot write {path}: its folder is missing or read-only. Create it, or choose another place."
        )
    if has_model(path.parent) and path.name in (MANIFEST, *DATA_FILES):
        raise FacerunError(f"{path} is part of a model, so it is left alone. Choose another name.")


def _write(path: Path, data: bytes) -> None:
    """Write all or nothing, for the owner alone: embeddings and learned faces are biometric data."""
    with NamedTemporaryFile(dir=path.parent, prefix=".facetrain", delete=False) as file:
        try:
            file.write(data)
            file.close()
            Path(file.name).replace(path)
        finally:
            Path(file.name).unlink(missing_ok=True)
