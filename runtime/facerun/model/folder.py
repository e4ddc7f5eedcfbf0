"""Reading and writing the model folder, so that it always holds the old state or the new.

A write puts each changed file beside its place as NAME.new, then swaps the manifest, which is the one
moment of change, then moves the files into place. A reader takes whichever copy has the manifest's checksum.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from facerun.classifiers.gallery import Gallery
from facerun.core.errors import FacerunError
from facerun.core.files import move, remove_drafts, write_atomically
from facerun.model.model import NETWORK, SUBSPACE_NPZ, SUBSPACE_ONNX, Model
from facerun.model.recipe import Recipe

FORMAT = 1
MANIFEST, GALLERY, LOCK = "manifest.json", "gallery.npz", ".lock"
DATA_FILES = (SUBSPACE_ONNX, SUBSPACE_NPZ, NETWORK, GALLERY)
_PENDING = {f"{name}.new" for name in (MANIFEST, *DATA_FILES)}


class DamagedModelError(FacerunError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged or missing. Copy the model folder again, or train a new one.")
        self.path = path


def read_model(folder: Path) -> Model:
    while True:
        manifest = _read_manifest(folder)
        try:
            files = {name: _read_checked(folder / name, digest) for name, digest in manifest["files"].items()}
        except DamagedModelError:
            if _read_manifest(folder) == manifest:
                raise
            continue  # A writer got in between.
        gallery = Gallery.from_npz(files.pop(GALLERY))
        recipe = Recipe.from_json(manifest["recipe"])
        return Model(recipe, manifest["threshold"], manifest["space"], manifest["fitted_on_household"], files, gallery)


def has_model(folder: Path) -> bool:
    return (folder / MANIFEST).exists()


def revision(folder: Path) -> object:
    """Return a cheap mark that changes with every write to any of the files, by facerun or by a copy."""
    marks = []
    for name in (MANIFEST, *DATA_FILES):
        with suppress(OSError):
            status = (folder / name).stat()
            marks.append((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return marks


def check_writable(folder: Path) -> None:
    """Refuse a place that holds anything but a model."""
    if not folder.exists():
        return
    if folder.is_dir():
        names = {path.name for path in folder.iterdir() if not path.name.startswith(".")} - _PENDING
        if not names or (MANIFEST in names and _looks_ours(folder, names)):
            return
    raise FacerunError(
        f"{folder} exists and is not a facerun model, so it is left alone. Choose a new or empty folder."
    )


def update_model(folder: Path, change: Callable[[Path], Model]) -> Model:
    """Store `change(folder)`, which reads the present state itself. Writers take turns, so no work is lost."""
    from filelock import FileLock  # Slow to import, and readers take no lock.

    check_writable(folder)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(folder / LOCK, mode=0o600):
            _settle(folder)
            model = change(folder)
            try:
                _write(folder, model)
            finally:
                _settle(folder)
    except OSError as error:
        raise FacerunError(
            f"Cannot write the model in {folder}: {error.strerror}. Free some space or check its permissions."
        ) from error
    return model


def _looks_ours(folder: Path, names: set[str]) -> bool:
    """Other programs have a manifest.json too; a damaged one of ours stands among our files alone."""
    text = (folder / MANIFEST).read_bytes()
    return b'"facerun_format"' in text or (GALLERY in names and names <= {MANIFEST, *DATA_FILES})


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _manifest_digest(manifest: dict[str, Any]) -> str:
    return _digest(json.dumps(manifest, sort_keys=True).encode())


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["facerun_format"] > FORMAT:
            raise FacerunError(
                f"{folder} has format {manifest['facerun_format']}, newer than {FORMAT}. Upgrade facerun."
            )
        intact = manifest.pop("checksum") == _manifest_digest(manifest) and set(manifest["files"]) <= set(DATA_FILES)
    except (FileNotFoundError, NotADirectoryError):
        raise FacerunError(
            f"No model in {folder}. Make one with 'facetrain train PHOTOS' or 'facerun enroll NAME', "
            "or pass --model FOLDER."
        ) from None
    except PermissionError:
        raise FacerunError(
            f"{folder} belongs to another user. Run as that user, or change its owner with chown -R."
        ) from None
    except (ValueError, KeyError, TypeError):
        intact = False
    if not intact:
        raise DamagedModelError(path)
    return manifest


def _pending(path: Path) -> Path:
    return path.with_name(f"{path.name}.new")


def _read_checked(path: Path, digest: str) -> bytes:
    # The pending copy first: it may be moved into place between the two reads, but never back.
    for copy in (_pending(path), path):
        try:
            data = copy.read_bytes()
        except FileNotFoundError:
            continue
        if _digest(data) == digest:
            return data
    raise DamagedModelError(path)


def _write(folder: Path, model: Model) -> None:
    files = model.files | {GALLERY: model.gallery.to_npz()}
    digests = {name: _digest(data) for name, data in files.items()}
    manifest = {
        "facerun_format": FORMAT,
        "recipe": model.recipe.to_json(),
        "threshold": float(model.threshold),
        "space": model.space,
        "fitted_on_household": model.fitted_on_household,
        "files": digests,
    }
    for name, data in files.items():
        # Rewriting the subspace at each enrolment would wear an SD card.
        if not (path := folder / name).exists() or path.read_bytes() != data:
            write_atomically(_pending(path), data)
    manifest["checksum"] = _manifest_digest(manifest)
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")


def _settle(folder: Path) -> None:
    """Finish a write that got as far as its manifest, and drop what is left of one that did not."""
    remove_drafts(folder)
    try:
        digests = _read_manifest(folder)["files"] if has_model(folder) else {}
    except DamagedModelError:
        return  # There is no telling which copy is right, so every one is kept.
    for name in DATA_FILES:
        path, pending = folder / name, _pending(folder / name)
        if pending.exists() and _digest(pending.read_bytes()) == digests.get(name):
            move(pending, path)
        pending.unlink(missing_ok=True)
        if name not in digests:
            path.unlink(missing_ok=True)
