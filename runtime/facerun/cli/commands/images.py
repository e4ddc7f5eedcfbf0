"""`facerun --images`."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from facerun.app.settings import Settings
from facerun.cli.console import emit
from facerun.core.errors import FacerunError, UsageError
from facerun.core.results import Face
from facerun.outputs.annotated import PHOTO_SUFFIXES, save_photo
from facerun.outputs.lines import describe
from facerun.recognizer import Recognizer
from facerun.sources.photos import UnreadablePhotoError, list_photos, read_photo


def run(settings: Settings) -> int:
    photos = list(list_photos(settings.images))
    if not photos:
        raise FacerunError(f"No photos in {', '.join(map(str, settings.images))}. Check the path.")
    recognizer = Recognizer.load(
        settings.model, threads=settings.threads if len(photos) == 1 else 1, min_face=settings.min_face
    )
    copies = _places_for_copies(photos, settings.save) if settings.save else {}

    def look_at(photo: Path) -> list[Face] | UnreadablePhotoError:
        try:
            faces = recognizer.identify_photo(photo, cropped=settings.cropped)
        except UnreadablePhotoError as error:
            return error
        if copies:
            save_photo(copies[photo], read_photo(photo, min_face=1).pixels, faces)  # 1 keeps the full size.
        return faces

    # Threads gain more from a photo each than from sharing one.
    pool, failed = ThreadPoolExecutor(settings.threads), False
    try:
        for photo, faces in zip(photos, pool.map(look_at, photos), strict=True):
            if isinstance(faces, UnreadablePhotoError):
                emit({"source": str(photo), "error": str(faces)}, f"{photo}: {faces}", as_json=settings.json)
                failed = True
            else:
                record = {"source": str(photo), "faces": [face.to_json() for face in faces]}
                emit(record, f"{photo}: {describe(faces)}", as_json=settings.json)
    finally:
        pool.shutdown(cancel_futures=True)
    return int(failed)


def _places_for_copies(photos: list[Path], save: Path) -> dict[Path, Path]:
    """Return where each annotated copy goes: to `save` itself, or inside it when it names a folder."""
    if save.suffix and not save.is_dir():
        if len(photos) > 1 or save.suffix.lower() not in PHOTO_SUFFIXES:
            raise UsageError("--save needs a .jpg or .png file for one photo, and a folder for several.")
        copies = {photos[0]: save}
    else:
        copies, taken = {}, set()
        for photo in photos:
            name, number = photo.stem, 1
            while name.casefold() in taken:  # Albums repeat names such as 1.jpg.
                number += 1
                name = f"{photo.stem}-{number}"
            taken.add(name.casefold())
            copies[photo] = save / f"{name}.facerun.jpg"  # A plain name could replace someone's photo.
        save.mkdir(parents=True, exist_ok=True)
    if {photo.resolve() for photo in photos} & {copy.resolve() for copy in copies.values()}:
        raise UsageError(f"--save {save} would overwrite a photo that is being read. Choose another place.")
    return copies
