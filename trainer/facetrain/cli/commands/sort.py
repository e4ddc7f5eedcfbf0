"""`facetrain sort`."""

from argparse import Namespace

from facerun.cli.console import emit, warn
from facetrain.data.photos import CONTACT_SHEET
from facetrain.data.sorting import sort_album


def run(arguments: Namespace) -> None:
    out = arguments.out
    result = sort_album(arguments.album, out)
    for path, reason in result.unreadable:
        warn(f"Skipped {path}: {reason}")
    faces, sizes = sum(result.groups.values()), ", ".join(map(str, list(result.groups.values())[:10]))
    record = {
        "out": str(out),
        "photos": result.photos,
        "faces": faces,
        "unclear": result.unclear,
        "groups": result.groups,
        "contact_sheet": str(out / CONTACT_SHEET),
    }
    readable = (
        f"Sorted {faces} faces from {result.photos} photos into {len(result.groups)} folders. "
        f"The largest hold {sizes}. {result.unclear} more faces were too unclear to sort.\n"
        f"Look at {out / CONTACT_SHEET}, give the folders that you want their people's names, and run: "
        f"facetrain train {out}"
    )
    emit(record, readable, as_json=arguments.json)
