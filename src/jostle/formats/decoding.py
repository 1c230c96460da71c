"""Picture files to pixels, with every failure turned into a message."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from PIL import ExifTags, Image, UnidentifiedImageError

from jostle.formats.orientation import Orientation
from jostle.runtime.errors import InputError
from jostle.runtime.limits import MAX_PIXELS

# Named, because among the rest of Pillow's formats are some that start other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")


@dataclass(frozen=True)
class Decoded:
    image: Image.Image
    orientation: Orientation
    """From the sensor's pixels to the upright picture."""
    remaining: Orientation
    """From `image` to the upright picture: the decoders of TIFF and HEIC turn it themselves."""


def decode(path: Path, content: bytes | None = None) -> Decoded:
    """The first picture in a file, whose content decides the format. `content` may stand for the file."""
    try:
        with _open(path if content is None else BytesIO(content)) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            tag = image.info.get("original_orientation") or _orientation_tag(image)
            image.load()
            return Decoded(image, Orientation.from_exif(tag), Orientation.from_exif(_orientation_tag(image)))
    except Image.DecompressionBombError:
        raise InputError(f"{path} has over {MAX_PIXELS // 10**6} megapixels. Save it smaller.") from None
    except UnidentifiedImageError:
        size = path.stat().st_size if content is None else len(content)
        cause = "is not a picture, or its header is damaged" if size else "is empty"
        raise InputError(f"{path} {cause}. Save it again as JPEG, PNG, HEIC, WebP or TIFF.") from None
    except Exception as error:  # Pillow's decoders raise many kinds of error on damaged bytes.
        if isinstance(error, OSError) and error.strerror:
            raise unreadable(path, error) from error
        raise InputError(f"{path} is damaged: {str(error).strip()}. Copy or save it again.") from error


def unreadable(path: Path, error: OSError) -> InputError:
    """The error for a file or folder that the system will not open."""
    return InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.")


def _open(path: Path | BytesIO) -> Image.Image:
    try:
        return Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError:
        from pi_heif import register_heif_opener  # Slow to load, so only when it may be needed.

        register_heif_opener()
        return Image.open(path, formats=["HEIF"])


def _orientation_tag(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation)
