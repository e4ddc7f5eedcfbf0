"""`facetrain reproduce`."""

from argparse import Namespace
from dataclasses import asdict

from facerun.cli.console import emit, warn
from facerun.core.files import write_atomically
from facetrain.cli.arguments import check_target
from facetrain.evaluate.workers import open_workers
from facetrain.reproduce import report, run_experiments
from facetrain.reproduce.bench import Bench


def run(arguments: Namespace) -> None:
    check_target(arguments.report)
    sections = []
    with open_workers(arguments.jobs, arguments.scheduler) as workers:
        bench = Bench(arguments.data, arguments.splits, arguments.seed, workers)
        for section in run_experiments(bench):
            for claim in section.claims:
                readable = f"{claim.verdict:14} {claim.claim}: {claim.ours} (paper: {claim.paper})"
                emit({"experiment": section.title} | asdict(claim), readable, as_json=arguments.json)
            sections.append(section)
    if arguments.report:
        write_atomically(arguments.report, report(sections, bench))
        warn(f"The report is in {arguments.report}.")
