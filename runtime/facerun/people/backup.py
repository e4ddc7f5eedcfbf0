"""A model folder as one zip file. It is read in place, so nothing is ever unpacked by a name that it gives."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from facerun.core.errors import FacerunError
from facerun.core.files import write_atomically
from facerun.model.folder import CROPS, MANIFEST, DamagedModelError
from facerun.model.household import Household, read_household

MAX_BYTES, MAX_FILES = 1_500_000_000, 200_000  # unpacked
MAX_RATIO, ANY_RATIO_BYTES = 20, 100_000_000  # Networks and crops hardly compress.
_MARK = b"facerun backup"


def backup(folder: Path, file: Path) -> None:
    """Write all or nothing, for the owner alone. Only an earlier backup is ever replaced."""
    if file.exists() and not (file.is_file() and (not file.stat().st_size or _is_backup(file))):
        raise FacerunError(f"{file} exists and is not a facerun backup, so it is left alone. Choose another name.")
    if not file.parent.is_dir() or file.resolve().is_relative_to(folder.resolve()):
        raise FacerunError(f"Cannot put a backup in {file.parent}. Choose a folder that exists, outside the model.")
    data = to_zip(read_household(folder))
    try:
        write_atomically(file, data)
    except OSError as error:
        raise FacerunError(f"Cannot write {file}: {error.strerror}. Free some space or check its folder.") from None


def to_zip(household: Household) -> bytes:
    contents, buffer = household.contents(), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = _MARK
        for name, data in ({MANIFEST: contents.sealed_manifest()} | contents.files).items():
            archive.writestr(zipfile.ZipInfo(name), data)  # With no date, which zip cannot hold before 1980.
        for sample in contents.crops:
            if crop := household.crop(sample):
                archive.writestr(zipfile.ZipInfo(f"{CROPS}/{sample}.jpg"), crop)
    return buffer.getvalue()


@contextmanager
def opened_backup(source: Path | IO[bytes], *, people_only: bool = False) -> Iterator[Household]:
    """A model folder that was zipped by hand will do too. With `people_only` it need hold no pipeline."""
    label = str(source) if isinstance(source, Path) else "The upload"
    damaged = FacerunError(f"{label} is damaged, or is not a facerun backup. Copy it again.")
    try:
        archive = zipfile.ZipFile(source)
        root = _root(archive, label)
        if root is None or archive.testzip():
            raise damaged
        household = read_household(cast(Path, zipfile.Path(archive, root)))  # It has all that reading asks of a path.
        if not (people_only or household.model.files):
            raise damaged
    except DamagedModelError:
        raise damaged from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OSError) as error:
        raise (error if isinstance(error, PermissionError) else damaged) from None
    with archive:
        yield household


def _root(archive: zipfile.ZipFile, label: str) -> str | None:
    members = archive.infolist()
    size, packed = sum(one.file_size for one in members), sum(one.compress_size for one in members)
    if len(members) > MAX_FILES or size > min(MAX_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * packed)):
        raise FacerunError(
            f"{label} unpacks past the limit: {MAX_FILES:,} files, 1.5 GB, or above 100 MB {MAX_RATIO} times its size."
        )
    if any(re.search(r"^([/\\]|\w:)|(^|[/\\])\.\.([/\\]|$)", one.filename) for one in members):
        raise FacerunError(f"{label} has paths that leave its folder, so facerun did not write it. It is refused.")
    if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
        return None  # Python unpacks the other methods with no bound on memory.
    roots = [one.filename.removesuffix(MANIFEST) for one in members if one.filename.split("/")[-1] == MANIFEST]
    return roots[0] if len(roots) == 1 else None


def _is_backup(file: Path) -> bool:
    with file.open("rb") as opened:
        opened.seek(max(0, file.stat().st_size - len(_MARK)))
        return opened.read() == _MARK
