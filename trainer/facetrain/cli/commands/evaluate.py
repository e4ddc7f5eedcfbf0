"""`facetrain evaluate`."""

from argparse import Namespace

from facerun.cli.console import emit, warn
from facerun.core.files import write_atomically
from facerun.model.model import DEFAULT_PIPELINE
from facetrain.cli.arguments import check_target, choices_of
from facetrain.evaluate import report
from facetrain.evaluate.advice import advice
from facetrain.evaluate.results import Result
from facetrain.evaluate.run import Protocol, evaluate
from facetrain.evaluate.workers import open_workers
from facetrain.training.choices import choose_several


def run(arguments: Namespace) -> None:
    names = [
        name.strip() for given in arguments.pipeline or [DEFAULT_PIPELINE] for name in given.split(",") if name.strip()
    ]
    chosen, rate = choose_several(names, choices_of(arguments)), arguments.false_accept
    check_target(arguments.report)
    protocol = Protocol(
        arguments.photos, arguments.cropped, arguments.train_per_person, arguments.splits, arguments.seed, rate
    )
    results: list[Result] = []
    with open_workers(arguments.jobs, arguments.scheduler) as workers:
        for result in evaluate(chosen, protocol, workers):
            record, title = result.to_json(rate), "" if results else report.line(report.header(rate)) + "\n"
            emit(record, title + report.line(report.cells(record)), as_json=arguments.json)
            results.append(result)
    for line in advice(results, rate):
        warn(line)
    if arguments.report:
        write_atomically(arguments.report, report.report(results, protocol))
        warn(f"The report is in {arguments.report}.")
