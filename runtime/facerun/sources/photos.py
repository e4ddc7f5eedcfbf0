"""Finding and decoding photos."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facerun.core.arrays import Pixels
from facerun.core.errors import FacerunError

MAX_PIXELS = 200_000_000
WORKING_SIDE = 1200  # At this length the smallest face that is looked for is still larger than a chip.
# No format whose decoder starts another program, as EPS does.
_FORMATS = ("JPEG", "PNG", "PPM", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "system volume information"}

# Flaws in metadata are common, harmless here, and would reach users as lines of Pillow's source.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


class UnreadablePhotoError(FacerunError):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    pixels: Pixels  # upright; BGR, or grey where the file is
    scale: float  # pixels of the full photo to one of `pixels`


def visible_entries(folder: Path) -> list[Path]:
    """Return a folder's entries in order, less those that operating systems hide."""
    return sorted(
        path for path in folder.iterdir() if not path.name.startswith(".") and path.name.lower() not in _CLUTTER
    )


def list_photos(paths: Iterable[Path]) -> Iterator[Path]:
    """Yield the files among `paths` and all visible files under the folders, whatever their suffix."""
    seen: set[Path] = set()

    def walk(path: Path) -> Iterator[Path]:
        if not path.is_dir() or not os.access(path, os.R_OK):
            yield path  # Reading it reports what is wrong.
        elif (real := path.resolve()) not in seen:  # Links can form a loop.
            seen.add(real)
            for entry in visible_entries(path):
                yield from walk(entry)

    for path in paths:
        yield from walk(path)


def read_photo(source: Path | IO[bytes], min_face: float | None = None) -> Photo:
    """Decode a photo by its content. A large one is reduced, but never so far that a `min_face` face is lost."""
    try:
        if isinstance(source, Path):
            with source.open("rb") as file:
                return _decode(file, min_face)
        return _decode(source, min_face)
    except UnidentifiedImageError:
        raise UnreadablePhotoError("not a photo in a known format; save it as JPEG or PNG") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if cause := getattr(error, "strerror", None):
            raise UnreadablePhotoError(f"{cause.lower()}; check the path and its permissions") from None
        raise UnreadablePhotoError(f"damaged photo ({str(error).strip()}); copy it again") from None


def _decode(file: IO[bytes], min_face: float | None) -> Photo:
    formats: tuple[str, ...] = _FORMATS
    if file.read(12)[8:] in _HEIF_BRANDS:
        from pillow_heif import register_heif_opener  # Costs 10 MB that other photos should not pay.

        register_heif_opener()
        formats = ("AVIF", "HEIF")
    Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is lower than a phone's 200-megapixel mode.
    image: Image.Image = Image.open(file, formats=formats)
    width, height = image.size
    if width * height > MAX_PIXELS:
        raise UnreadablePhotoError(f"{width}x{height} is over the limit of 200 megapixels; save a smaller copy")
    longest = max(width, height)
    factor = max(1, int(min(longest / WORKING_SIDE, (min_face or longest) / 64, width, height)))
    image.draft(None, (width // factor, height // factor))
    factor = max(1, factor * image.width // width)
    ImageOps.exif_transpose(image, in_place=True)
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
