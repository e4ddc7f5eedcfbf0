"""Whether Double Take, by its default rule, gets from each API the names that `facerun --images` gives."""

import os
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.people import albums_of
from benchmarks.tables import row, table
from facerun.enrolment import enroll_photos
from support.clients import DoubleTake
from support.running import Running, finished

MEMBERS, PHOTOS = 60, 300


def main() -> None:
    albums = [album for album in albums_of("celeba") if len(album) >= 10]
    sets = {
        "members": [photo for album in albums[:MEMBERS] for photo in album[5:10]],
        "strangers": [photo for album in albums[MEMBERS:] for photo in album[:2]][:PHOTOS],
    }
    table(
        "Photos, enlarged twice so that faces reach Double Take's 100 pixels",
        "",
        "API",
        "photos",
        "named by --images",
        "the same",
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_DATA_HOME"] = scratch
        for number, album in enumerate(albums[:MEMBERS]):
            enroll_photos(model := Path(scratch, "model"), f"p{number}", album[:5], force=True)
        with Running("--model", model, "--web", 0) as run:
            for who, photos in sets.items():
                paths = [Path(scratch, photo.name) for photo in photos]
                for photo, path in zip(photos, paths, strict=True):
                    cv2.imwrite(str(path), cv2.resize(np.asarray(cv2.imread(str(photo))), None, fx=2, fy=2))
                records = finished("--model", model, "--images", *paths).records
                names = [[face["name"] for face in record["faces"] if face["name"]] for record in records]
                for api in ("compreface", "deepstack"):
                    verdicts = (DoubleTake(run.page, api).verdicts(path.read_bytes()) for path in paths)
                    same = sum(
                        [name for name, match in faces if match] == own
                        for faces, own in zip(verdicts, names, strict=True)
                    )
                    row(who, api, len(paths), sum(map(bool, names)), same)


if __name__ == "__main__":
    main()
