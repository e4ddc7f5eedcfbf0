import io
import re
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from facerun.sources.photos import UnreadablePhotoError, list_photos, read_photo
from facerun.vision.synthetic import synthetic_faces
from support.running import FACERUN, finished

BGR = synthetic_faces(1, 128)[0][0][:, :100].copy()
RGB = Image.fromarray(BGR[..., ::-1])
GREY = np.asarray(RGB.convert("L"))


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    file.seek(0)
    return file


def error_of(file, expected):
    pixels = read_photo(file).pixels
    pixels = pixels[..., 0] if pixels.ndim > expected.ndim else pixels
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).mean()


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", kind) for kind in ("JPEG", "PNG", "WEBP", "AVIF", "BMP", "TIFF", "GIF", "PPM")]
    + [("RGBA", "PNG"), ("CMYK", "JPEG"), ("L", "JPEG"), ("LA", "PNG")],
)
def test_decodes_by_content_whatever_the_name(tmp_path, mode, kind):
    path = tmp_path / "été 家族.JPG"
    path.write_bytes(saved(RGB.convert(mode), kind).read())
    assert error_of(path, GREY if mode.startswith("L") else BGR) < 3


def test_multi_picture_jpeg_gives_its_first():
    assert error_of(saved(RGB, "MPO", save_all=True, append_images=[RGB.rotate(180)]), BGR) < 3


def test_sixteen_bits_are_scaled_not_clipped():
    assert error_of(saved(Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"), GREY) == 0


# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_orientation_is_applied_exactly_once(orientation, kind):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(STORED[orientation](np.asarray(RGB)).copy())
    assert (
        error_of(
            saved(stored, kind, exif=exif.tobytes(), quality=95) if kind != "TIFF" else saved(stored, kind, exif=exif),
            BGR,
        )
        < 3
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_large_photo_is_reduced_unless_small_faces_are_wanted(kind):
    data = saved(Image.new("RGB", (4000, 3000), "grey"), kind).read()
    photo = read_photo(io.BytesIO(data))
    assert 1000 <= photo.pixels.shape[1] <= 2000
    assert photo.pixels.shape[1] * photo.scale == pytest.approx(4000)
    assert read_photo(io.BytesIO(data), min_face=40).scale == 1


def test_over_200_megapixels_is_refused_from_the_header():
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 20000, 10001, 8, 0, 0, 0, 0))
    with pytest.raises(UnreadablePhotoError, match="200 megapixels"):
        read_photo(io.BytesIO(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b"")))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "TIFF"])
def test_damage_gives_a_photo_or_one_line(kind):
    pillow_heif.register_heif_opener()
    rng, whole = np.random.default_rng(1), saved(RGB, kind).read()

    def refusal(data):
        try:
            pixels = read_photo(io.BytesIO(data)).pixels
        except UnreadablePhotoError as error:
            assert re.fullmatch(r"[^\n]+; (copy it again|save [^\n]+)", str(error))
            return error
        assert pixels.dtype == np.uint8 and pixels.size and pixels.shape[2:] in ((), (3,))
        return None

    assert not refusal(whole)
    assert all(refusal(whole[:length]) for length in (0, 1, 12, 40))
    for _ in range(40):
        data = bytearray(whole[: rng.choice([len(whole), rng.integers(1, len(whole))])])
        data[rng.integers(min(len(data), 300))] = rng.integers(256)
        refusal(data)


def test_lists_nested_albums_without_clutter_or_loops(tmp_path):
    for name in ("a/IMG_1.JPG", "a/2019/b.heic", "a/._1.png", ".DS_Store", "__MACOSX/a/x.jpg", "a/Thumbs.db"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [path.name for path in list_photos([tmp_path])] == ["b.heic", "IMG_1.JPG"]


@pytest.mark.parametrize(
    "name",
    ["#recycle", "#snapshot", "@eaDir", "@Recycle", "@Recently-Snapshot", "$RECYCLE.BIN", "lost+found", ".Trash-1000"],
)
def test_housekeeping_folders_and_companions_are_passed_over(tmp_path, name):
    companions = [f"@ada/1{suffix}" for suffix in (".jpg.json", ".xmp", ".AAE", ".MP", ".MOV")]
    for path in (f"{name}/1.jpg", "@ada/1.jpg", *companions):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).touch()
    assert list(list_photos([tmp_path])) == [tmp_path / "@ada/1.jpg"]
    assert list(list_photos([tmp_path / "@ada/1.MOV"])) == [tmp_path / "@ada/1.MOV"]


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_that_lacks_its_end_is_read(progressive):
    whole = saved(RGB, "JPEG", quality=95, progressive=progressive).read()
    for length in (len(whole) - 2, int(0.97 * len(whole))):
        assert np.abs(read_photo(io.BytesIO(whole[:length])).pixels[:100].astype(int) - BGR[:100]).mean() < 3


@pytest.mark.parametrize(("limit", "first"), [(1000, "faces"), (230, "error")])
def test_a_huge_transparent_photo_does_not_end_the_batch(household, tmp_path, limit, first):
    Image.new("RGBA", (8000, 6000), (9, 9, 9, 99)).save(tmp_path / "a.png", compress_level=1)
    RGB.save(tmp_path / "b.png")
    limited = ("prlimit", f"--data={limit}000000", *FACERUN)
    run = finished("--model", household, "--images", tmp_path / "a.png", tmp_path / "b.png", program=limited)
    assert [list(record)[1] for record in run.records] == [first, "faces"]
