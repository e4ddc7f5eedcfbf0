"""Finding and decoding photos."""

import io
import os
import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageOps, JpegImagePlugin, PngImagePlugin, UnidentifiedImageError

from facerun.core.arrays import Pixels
from facerun.core.errors import FacerunError

MAX_PIXELS = 200_000_000
WORKING_SIDE = 2000  # At this length the smallest face that is looked for is still 40 pixels tall.
# No format whose decoder starts another program, as EPS does.
_FORMATS = ("PPM", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
# What Synology, QNAP, NetApp, Windows, macOS and Linux keep in folders, besides names that start with a dot.
_CLUTTER = re.compile(
    r"[#@~](recycle|snapshots?|eadir|tmp|sharebin|recently-snapshot|transcode|__thumb|__qini|syno\w+)"
    r"|\$recycle\.bin|recycle[rd]|system volume information|found\.\d{3}|(eh)?thumbs(_vista)?\.db|desktop\.ini"
    r"|__macosx|icon\r|network trash folder|temporary items|thevolumesettingsfolder|lost\+found|lost\.dir",
    re.IGNORECASE,
)
# What phones, cameras and photo programs put beside photos: edits, metadata, and the video of a live photo.
_COMPANIONS = re.compile(
    r"\.(json|xmp|aae|pp3|dop|xml|html|ini|mp(~\d)?|mov|mp4|m4v|3gp|avi|mts|thm|lrv)", re.IGNORECASE
)


class UnreadablePhotoError(FacerunError):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    pixels: Pixels  # upright; BGR, or grey where the file is
    scale: float  # pixels of the full photo to one of `pixels`


def visible_entries(folder: Path) -> list[Path]:
    """Return a folder's entries in order, less those that operating systems hide."""
    return sorted(
        path for path in folder.iterdir() if not path.name.startswith(".") and not _CLUTTER.fullmatch(path.name)
    )


def list_photos(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the files among `paths` and the visible files under the folders, less photos' companions."""
    seen: set[Path] = set()

    def walk(path: Path) -> Iterator[Path]:
        if not path.is_dir() or not os.access(path, os.R_OK):
            yield path  # Reading it reports what is wrong.
        elif (real := path.resolve()) not in seen:  # Links can form a loop.
            seen.add(real)
            for entry in visible_entries(path):
                if entry.is_dir() or not _COMPANIONS.fullmatch(entry.suffix):
                    yield from walk(entry)

    for path in paths:
        yield from walk(path)


def read_photo(source: Path | IO[bytes], min_face: float | None = None, *, grey: bool = False) -> Photo:
    """Decode a photo by its content. A large one is reduced, but never so far that a `min_face` face is lost.

    `grey` says that colour is not needed, which saves half the time of a JPEG.
    """
    try:
        if isinstance(source, Path):
            with source.open("rb") as file:
                return _decode(file, min_face, grey)
        return _decode(source, min_face, grey)
    except UnidentifiedImageError:
        raise UnreadablePhotoError("not a photo in a known format; save it as JPEG or PNG") from None
    except (MemoryError, Image.DecompressionBombError):
        raise UnreadablePhotoError("too large for this device's memory; save a smaller copy") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError, TypeError, struct.error) as error:
        if cause := getattr(error, "strerror", None):
            raise UnreadablePhotoError(f"{cause.lower()}; check the path and its permissions") from None
        raise UnreadablePhotoError("damaged photo; copy it again") from None


def _opened(file: IO[bytes]) -> Image.Image:
    """Phones' formats go round Image.open, whose limit is under their 200 megapixels and is not ours to change."""
    head = file.read(12)
    file.seek(0)
    if head.startswith(b"\xff\xd8\xff"):
        return JpegImagePlugin.JpegImageFile(io.BytesIO(file.read() + b"\xff\xd9"))  # The end marker may be missing.
    if head.startswith(b"\x89PNG"):
        return PngImagePlugin.PngImageFile(file)
    if head[8:] in _HEIF_BRANDS:
        from pi_heif import HeifImageFile  # Costs 10 MB that other photos should not pay.

        with suppress(SyntaxError):  # AVIF shares two of the brands.
            return HeifImageFile(file)
    return Image.open(file, formats=_FORMATS)


def _decode(file: IO[bytes], min_face: float | None, grey: bool) -> Photo:
    image = _opened(file)
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise UnreadablePhotoError(f"{width}x{height} is over the limit of 200 megapixels; save a smaller copy")
    longest = max(width, height)
    factor = max(1, int(min(longest / WORKING_SIDE, (min_face or longest) / 64, width, height)))
    image.draft("L" if grey else None, (width // factor, height // factor))
    factor = max(1, factor * image.width // width)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode in ("RGBA", "LA") and factor > 1:  # Flattening takes three copies.
        image, factor = image.reduce(factor), 1
    image = _eight_bits(image)
    pixels = np.asarray(image.reduce(factor) if factor > 1 else image)
    return Photo(
        pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), longest / max(pixels.shape[:2])
    )


def _eight_bits(image: Image.Image) -> Image.Image:
    """Return the image in mode L or RGB."""
    if image.mode.startswith(("I", "F")):  # convert() would clip these to white.
        values = np.asarray(image)
        bits = max(8, int(values.max()).bit_length())
        top = 1 if image.mode == "F" and values.max() <= 1 else 2 ** (16 if bits > 12 else bits) - 1
        return Image.fromarray(cv2.convertScaleAbs(values.astype(np.float32), alpha=255 / top))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode in ("L", "RGB") else image.convert("RGB")
