import io
import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from jostle import Camera, InputError, read_frames
from jostle.formats.orientation import Orientation
from jostle.formats.pictures import read_mask, read_picture


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize(
    "name", ["a.jpg", "a.JPEG", "a.png", "a.webp", "a.TIF", "a.bmp", "a.avif", "茶 é.png"]
)
def test_formats_give_the_same_colours(tmp_path, rgb, name):
    Image.fromarray(rgb).save(tmp_path / name)
    [frame] = read_frames(tmp_path)
    assert difference(frame.rgb, rgb) < 5


@pytest.mark.parametrize("name", ["phone.HEIC", "misnamed.jpg"])
def test_heic_is_turned_once(tmp_path, rgb, name):
    pillow_heif.from_pillow(Image.fromarray(rgb)).save(tmp_path / name, quality=95, exif=exif(6).tobytes())
    picture = read_picture(tmp_path / name)
    assert difference(picture.rgb, np.rot90(rgb, -1)) < 3
    assert picture.orientation == Orientation.from_exif(6)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_exif_orientation_is_that_of_a_viewer(tmp_path, rgb, suffix, tag):
    image = Image.fromarray(rgb)
    image.save(tmp_path / f"a{suffix}", exif=exif(tag))
    image.info["exif"] = exif(tag).tobytes()
    picture = read_picture(tmp_path / f"a{suffix}")
    assert difference(picture.rgb, np.asarray(ImageOps.exif_transpose(image))) < 5
    assert picture.orientation == Orientation.from_exif(tag)


@pytest.mark.parametrize("tag", range(1, 9))
def test_upright_camera_sees_a_point_at_the_upright_pixel(tag):
    orientation = Orientation.from_exif(tag)
    stored = Camera(96, 64, 100, 110, 40, 35, (0.1, -0.05, 0.02, -0.03, 0.01))
    marked = np.zeros((64, 96), np.uint8)
    marked[10, 80] = 1
    pixel = np.argwhere(orientation.upright_pixels(marked))[:, ::-1]
    ray, upright_ray = stored.backproject([[80, 10]]), orientation.upright_camera(stored).backproject(pixel)
    assert sorted(abs(ray[0])) == pytest.approx(sorted(abs(upright_ray[0])))
    if (T_stored_upright := orientation.upright_pose(np.eye(4))) is not None:
        assert upright_ray @ T_stored_upright[:3, :3].T == pytest.approx(ray)
    assert (T_stored_upright is None) == (tag in (2, 4, 5, 7))


def test_cmyk_and_sixteen_bit_colour(tmp_path, rgb):
    Image.fromarray(rgb).convert("CMYK").save(tmp_path / "cmyk.jpg", quality=95)
    for name in ("deep.png", "deep.tif"):
        cv2.imwrite(str(tmp_path / name), rgb[..., ::-1].astype(np.uint16) * 257)
    assert [difference(frame.rgb, rgb) < 3 for frame in read_frames(tmp_path)] == [True] * 3


@pytest.mark.parametrize(
    ("dtype", "white"), [("u1", 255), ("u2", 65535), ("u2", 4095), (">u2", 65535), ("f4", 1)]
)
def test_grey_of_any_depth_keeps_its_brightness(tmp_path, rgb, dtype, white):
    Image.fromarray((rgb[..., 0] / 255 * white).astype(dtype)).save(tmp_path / "grey.tif")
    assert difference(read_picture(tmp_path / "grey.tif").rgb, rgb[..., [0, 0, 0]]) < 1


def test_alpha_is_the_mask_and_hides_what_is_under_it(tmp_path, rgb):
    alpha = np.zeros(rgb.shape[:2], np.uint8)
    alpha[10:40, 20:70] = 255
    Image.fromarray(np.dstack([rgb, alpha])).save(tmp_path / "cut.png")
    Image.fromarray(rgb).convert("RGBA").save(tmp_path / "opaque.png")
    picture = read_picture(tmp_path / "cut.png")
    assert np.array_equal(picture.opaque, alpha > 0)
    assert (picture.rgb[alpha == 0] == 255).all()
    assert read_picture(tmp_path / "opaque.png").opaque is None


@pytest.mark.parametrize(
    "save",
    [
        lambda mask: mask,
        lambda mask: mask.astype(np.uint8),
        lambda mask: mask.astype(np.uint16) * 65535,
        lambda mask: (mask[..., None] * [128, 0, 0]).astype(np.uint8),
        lambda mask: (mask[..., None] * [0, 0, 0, 255]).astype(np.uint8),
    ],
    ids=["one bit", "zero and one", "sixteen bits", "dark red", "black on nothing"],
)
def test_masks_as_tools_save_them(tmp_path, rgb, save):
    mask = rgb[..., 0] > 128
    Image.fromarray(rgb).save(tmp_path / "a.png")
    Image.fromarray(save(mask)).save(tmp_path / "a_mask.png")
    assert np.array_equal(read_mask(tmp_path / "a_mask.png", read_picture(tmp_path / "a.png")), mask)


@pytest.mark.parametrize(("tag", "turns", "drawn_upright"), [(6, -1, True), (6, -1, False), (3, 2, True)])
def test_mask_follows_its_picture(tmp_path, rgb, tag, turns, drawn_upright):
    stored = rgb[..., 0] > 128
    upright = np.rot90(stored, turns)
    Image.fromarray(rgb).save(tmp_path / "a.jpg", exif=exif(tag))
    Image.fromarray(upright if drawn_upright else stored).save(tmp_path / "a_mask.png")
    assert np.array_equal(read_mask(tmp_path / "a_mask.png", read_picture(tmp_path / "a.jpg")), upright)


@pytest.mark.parametrize(("tag", "turns"), [(6, -1), (3, 2)])
def test_depth_and_camera_turn_with_the_sensor(tmp_path, rgb, tag, turns):
    depth = 1 + rgb[..., 0].astype(np.uint16)
    Image.fromarray(rgb).save(tmp_path / "0-color.jpg", exif=exif(tag))
    Image.fromarray(depth).save(tmp_path / "0-depth.png")
    [frame] = read_frames(tmp_path, camera=Camera(96, 64, 100, 100, 40, 30))
    assert frame.depth == pytest.approx(np.rot90(depth, turns) / 1000)
    assert (frame.camera.cx, frame.camera.cy) == {6: (33, 40), 3: (55, 33)}[tag]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda _: b"", "is empty"), (lambda _: b"<html>", "not a picture"), (lambda b: b[:-300], "truncated")],
)
def test_damaged_picture_is_named_with_the_cause(tmp_path, rgb, spoil, cause):
    path = tmp_path / "bad.jpg"
    Image.fromarray(rgb).save(path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=f"bad.jpg.*{cause}"):
        read_picture(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [13_000, 100_000])
def test_huge_picture_is_refused_from_its_header(tmp_path, rgb, side):
    png = bytearray(cv2.imencode(".png", rgb)[1])
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    with pytest.raises(InputError, match="over 160 megapixels"):
        read_picture(tmp_path / "huge.png")


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP"]),
    st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=3),
)
def test_corrupted_bytes_give_a_picture_or_a_message(tmp_path_factory, rgb, kind, changes):
    Image.fromarray(rgb).save(buffer := io.BytesIO(), kind, exif=exif(6))
    content = bytes(changes.get(place, byte) for place, byte in enumerate(buffer.getvalue()))
    path = tmp_path_factory.getbasetemp() / "corrupted.img"
    path.write_bytes(content)
    with suppress(InputError):
        assert read_picture(path).rgb.shape[2] == 3
