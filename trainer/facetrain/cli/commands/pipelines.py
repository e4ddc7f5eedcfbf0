"""`facetrain pipelines`."""

from argparse import Namespace

from facerun.cli.console import emit
from facetrain.pipelines import PIPELINES


def run(arguments: Namespace) -> None:
    for row in PIPELINES.values():
        settings = (
            {}
            if row.pretrained
            else {key: getattr(row, key) for key in ("classifier", "metric", "light", "components")}
        )
        shown = " ".join(str(value) for value in settings.values() if value not in (None, "none"))
        record = {"pipeline": row.name, "about": row.about} | settings
        emit(record, f"{row.name:14} {shown or 'pretrained':16} {row.about}", as_json=arguments.json)
