"""`facetrain export`."""

from argparse import Namespace

from facerun.cli.console import emit
from facerun.core.files import write_atomically
from facerun.model.folder import read_model
from facetrain.cli.arguments import check_target
from facetrain.export.standalone import standalone


def run(arguments: Namespace) -> None:
    check_target(arguments.standalone, rb"^\x08.\x12\tfacetrain")
    model = read_model(arguments.model)
    write_atomically(arguments.standalone, standalone(model))
    record = {"standalone": str(arguments.standalone), "people": len(model.gallery.photo_counts())}
    emit(record, f"Wrote {record['standalone']} with {record['people']} people.", as_json=arguments.json)
