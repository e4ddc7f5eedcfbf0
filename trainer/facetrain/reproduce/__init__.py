"""The four papers' experiments, each with its paper's protocol. Verdicts are computed from the figures."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import partial

from facetrain.evaluate import page
from facetrain.reproduce import dct, gabor, patterns, sift
from facetrain.reproduce.bench import Bench, Claim, Findings, MissingDataError

log = logging.getLogger(__name__)
EXPERIMENTS: dict[str, Callable[[Bench], Findings]] = {
    "Local derivative patterns on ORL": partial(patterns.ranking, "orl"),
    "Local derivative patterns on Yale": partial(patterns.ranking, "yale"),
    "Gabor with PCA and LDA on ORL": gabor.on_orl,
    "Gabor with PCA and LDA on PIE": gabor.on_pie,
    "SVD-LPP-SIFT on ORL": sift.on_orl,
    "Optimal DCT coefficients on ORL": dct.on_orl,
    "Optimal DCT coefficients on Yale": dct.on_yale,
}


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    claims: list[Claim]
    parts: list[str]


def run_experiments(bench: Bench) -> Iterator[Section]:
    for title, experiment in EXPERIMENTS.items():
        log.info(title)
        try:
            findings = experiment(bench)
        except MissingDataError as error:
            log.warning(f"Skipped: {error}")
            findings = Findings([], [page.paragraph(f"Skipped: {error}")])
        yield Section(title, findings.claims, findings.parts)


def report(sections: Sequence[Section], bench: Bench) -> bytes:
    splits = (
        f"At most {bench.max_splits} splits an experiment" if bench.max_splits else "Each paper's own number of splits"
    )
    parts = [page.paragraph(f"Rank-1 accuracy with no rejection. {splits}, with seed {bench.seed}.")]
    for section in sections:
        claims = (
            page.table(("claim", "paper", "ours", "verdict"), map(astuple, section.claims)) if section.claims else ""
        )
        parts += [page.heading(section.title), claims, *section.parts]
    return page.page("The four papers, reproduced", parts)
