"""A list of images that stay on disk until they are needed, and is indexed like an array."""

import hashlib
import io
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from wlkit._util.archives import Member

THREADS = min(16, os.cpu_count() or 1)  # Pillow decodes in parallel, with no extra processes
SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".avif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".pgm", ".ppm"),
)
PALE = 200  # a grey level, of 255
_READABLE: set[str] = set()  # the digests of the images that this process has checked


class ImageSet:
    """Images, as paths or as uint8 arrays of shape (height, width) or (height, width, 3).

    `images[3]` opens an image, upright and in RGB. `images[rows]` is another image set.

    Any method can be fitted on one. A backbone such as `network="resnet18"`, or your own module, is
    trained on the pixels, and any other model on frozen features. A `Learner`'s settings for it:

    image_size : each image is stretched to this square, or to (height, width).
    attention : give each label features of its own, by `networks.LabelAttention`.
    pretrained, freeze : see `networks.Backbone`.
    backbone_rate, attention_rate : those two parts' learning rates, each as a share of `lr`.
    attention_init : "pooling" starts it as a weighted average, and MIME's logits at the tags'
        frequencies. The papers have "random".
    flip : whether training may mirror the images.
    precision : "auto" (mixed on CUDA), "float32", "bfloat16" or "float16".
    """

    def __init__(self, images: Iterable[Any]) -> None:
        if isinstance(images, str | os.PathLike):
            raise ValueError("Give a list of images, such as sorted(Path(folder).glob('*.jpg')).")
        self.sources = np.fromiter(map(_source, images), dtype=object)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __len__(self) -> int:
        return len(self.sources)

    def __repr__(self) -> str:
        return f"ImageSet of {len(self):,} images"

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return self.open(int(rows))
        return type(self)(self.sources[rows])

    def input_kind(self, model: Any) -> Any:
        """How `model` is to take these images. `training` knows no image, so `fit` asks."""
        from wlkit.encoders import fine_tuning
        from wlkit.encoders.frozen import FrozenInput  # these need PyTorch, and data does not

        is_dense = getattr(model, "network", "linear") in ("linear", "mlp")
        if is_dense and not getattr(model, "attention", False):
            return FrozenInput()
        fine_tuning.check_settings(model)
        return fine_tuning.PixelInput(digest=self.check())

    def open(self, row: int, at_least: int | None = None) -> Image.Image:
        """The image. With `at_least`, a JPEG may be decoded smaller, down to that many pixels."""
        source = self.sources[row]
        if isinstance(source, np.ndarray):
            return Image.fromarray(source).convert("RGB")
        content = self._bytes(row)
        try:
            image = Image.open(io.BytesIO(content))
            if at_least:
                image.draft("RGB", (at_least, at_least))
            is_deep_colour = ";16" in str(image.tile[:1]) and image.mode in ("RGB", "RGBA")
            rgb = _in_rgb(ImageOps.exif_transpose(image))
            if is_deep_colour and np.asarray(rgb).max() < 64:
                raise ValueError(
                    "its colours have 16 bits and use little of that range, so it would be read as "
                    "nearly black; save such images with 8 bits"
                )
            return rgb
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            known = not isinstance(error, Image.UnidentifiedImageError)
            raise self._unreadable(row, error if known else "it is not an image") from None

    def digests(self) -> list[str]:
        """A hash of each image's content, which survives moving and renaming."""
        return [
            _hash(content + _treatment(content)) for content in map(self._bytes, range(len(self)))
        ]

    def check(self) -> str:
        """Name every image that cannot be decoded. If all can, return a hash of the whole set."""
        digests: list[str] = []
        faults: list[str] = []
        with ThreadPoolExecutor(THREADS) as pool:
            for start in range(0, len(self), 1024):
                for outcome in pool.map(self._try, range(start, min(start + 1024, len(self)))):
                    (digests if isinstance(outcome, str) else faults).append(str(outcome))
        if faults:
            count = f"{len(faults):,} of {len(self):,} images cannot be read."
            raise ValueError("\n".join([count, *faults[:10]]))
        return hashlib.sha256("".join(digests).encode()).hexdigest()

    def _try(self, row: int) -> str | ValueError:
        try:
            digest = self._digest(row)
            if digest not in _READABLE:
                self.open(row, at_least=1)
                _READABLE.add(digest)
            return digest
        except ValueError as error:
            return error

    def _digest(self, row: int) -> str:
        return _hash(self._bytes(row))

    def _bytes(self, row: int) -> bytes:
        source = self.sources[row]
        if isinstance(source, np.ndarray):
            return str(source.shape).encode() + source.tobytes()
        try:
            return source.read_bytes()
        except OSError as error:
            raise self._unreadable(row, error.strerror or error) from None

    def _unreadable(self, row: int, reason: Any) -> ValueError:
        return ValueError(
            f"Image {row}, {self.sources[row]}, cannot be read ({reason}). "
            "Replace it, or leave its row out."
        )


def are_images(X: Any) -> bool:
    """Whether this is an image set, a path, a PIL image, or a list of paths or PIL images."""
    first = X[0] if isinstance(X, list | tuple) and X else X
    return isinstance(first, ImageSet | str | os.PathLike | Image.Image)


def as_images(X: Any) -> ImageSet:
    """One image becomes a set of one."""
    if isinstance(X, ImageSet):
        return X
    return ImageSet([X] if isinstance(X, str | os.PathLike | Image.Image) else X)


def readable_suffixes() -> tuple[str, ...]:
    """Those that Pillow opens here, which depends on its version and its plug-ins."""
    known = Image.registered_extensions()
    return tuple(suffix for suffix in SUFFIXES if suffix in known)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() in SUFFIXES and path.suffix.lower() not in readable_suffixes():
        raise ValueError(
            f"Pillow cannot open {path.name} here. Convert such images to JPEG. For HEIC you can "
            "instead install pillow-heif, and call pillow_heif.register_heif_opener() first."
        )


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _treatment(content: bytes) -> bytes:
    """A cache may hold features of these files from when they were read as dark, or as blank."""
    try:
        image = Image.open(io.BytesIO(content))
        if image.mode[0] in "IF" and image.format in ("PNG", "TIFF"):
            return b"by its type"
        return b"on black" if _is_a_pale_shape(image) else b""
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return b""


def _source(image: Any) -> Path | Member | np.ndarray:
    if isinstance(image, str | os.PathLike):
        return Path(image).expanduser().absolute()
    if isinstance(image, Image.Image):
        return np.asarray(_in_rgb(ImageOps.exif_transpose(image)))
    is_array = isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.ndim > 1
    if isinstance(image, Member) or (is_array and image.size and image.shape[2:] in ((), (3,))):
        return image
    got = f"{image.dtype} of shape {image.shape}" if isinstance(image, np.ndarray) else repr(image)
    raise ValueError(
        "An image must be a path, or a uint8 array of shape (height, width) or (height, width, 3); "
        f"got {got}."
    )


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # more than 8 bits, which `convert` would clip to white
        image = Image.fromarray(_in_eight_bits(np.asarray(image)))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        background = Image.new("RGBA", image.size, "black" if _is_a_pale_shape(image) else "white")
        image = Image.alpha_composite(background, image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _is_a_pale_shape(image: Image.Image) -> bool:
    """Whether an image has transparent parts, and the rest would hardly show on white."""
    if not image.has_transparency_data:
        return False
    grey, opacity = np.asarray(image.convert("RGBA").convert("LA")).T
    return bool(opacity.min() < 255 and opacity.any() and np.average(grey, weights=opacity) > PALE)


def _in_eight_bits(values: np.ndarray) -> np.ndarray:
    """By the range of the type. A scale from an image's own values would differ within a set."""
    is_whole = values.dtype.kind in "iu"
    values, white = np.nan_to_num(values, posinf=0, neginf=0), 65535 if is_whole else 1
    if values.min() < 0 or not white / 4 <= values.max() <= white:
        raise ValueError(
            f"its values run from {values.min():g} to {values.max():g}, where white is {white}, so "
            "their scale is not known; save such images with 8 bits, using one scale for all"
        )
    return (values >> 8 if is_whole else (255 * values.astype(float)).round()).astype(np.uint8)
