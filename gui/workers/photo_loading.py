"""Reading and decoding a photo, and detecting its faces."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from PySide6.QtGui import QImage

from engine.arrays import FloatArray, ImageArray
from engine.cases.case import Photo
from engine.cases.photo_geometry import crop_faces
from engine.errors import UserError
from engine.faces.face import Face
from engine.images.decoding import decode_photo, open_photo_file, validate_source_photo
from engine.images.downscaling import downscale_by_halving
from engine.images.preprocessing import Preprocessing, apply_preprocessing, preprocess_healed_photo
from engine.retouching.healing import heal_strokes
from engine.retouching.source_parameters import SourceRetouching
from engine.retouching.strokes import Stroke
from gui.workers.context import WorkerContext
from gui.workers.images import convert_to_qimage

_MAX_PREVIEW_SIDE_PX = 3000
_MAX_FILE_SIZE_MB = 1000

type PhotoKey = tuple[str, Preprocessing]
"""A file digest and its preprocessing, which together determine the decoded pixels."""


@dataclass(frozen=True, eq=False)
class PhotoSource:
    """The intermediate results that a change of the retouching reuses."""

    pixels: ImageArray
    """The decoded photo, before any preprocessing."""
    faces: tuple[Face, ...]
    """In the rotated but uncropped photo."""
    healed_pixels: ImageArray
    heal_strokes: tuple[Stroke, ...] = ()
    """The strokes that turn `pixels` into `healed_pixels`."""

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def update_healing(self, strokes: tuple[Stroke, ...]) -> Self:
        healed_count = len(self.heal_strokes)
        if strokes[:healed_count] == self.heal_strokes:
            pixels = heal_strokes(self.healed_pixels, strokes[healed_count:])
        else:
            pixels = heal_strokes(self.pixels, strokes)
        return replace(self, healed_pixels=pixels, heal_strokes=strokes)


@dataclass(frozen=True, eq=False)
class LoadedPhoto:
    key: PhotoKey
    pixels: ImageArray
    page_count: int
    faces: tuple[Face, ...]
    preview: QImage
    """`pixels`, downscaled for display."""
    source: PhotoSource

    @property
    def source_to_pixels(self) -> FloatArray:
        """The affine matrix from `source.pixels` to `pixels`."""
        return self.key[1].compute_output_matrix(self.source.size)

    @property
    def strokes(self) -> tuple[Stroke, ...]:
        retouching = self.key[1].retouching
        return retouching.strokes if retouching else ()

    def has_pixel_grid(self, key: PhotoKey) -> bool:
        """Return whether `key` differs from this photo's at most in its strokes."""
        return key[0] == self.key[0] and key[1].remove_strokes() == self.key[1].remove_strokes()


def get_photo_key(photo: Photo) -> PhotoKey:
    return photo.file_digest, photo.preprocessing


def read_photo_bytes(path: Path) -> bytes:
    with open_photo_file(path) as file:
        size_mb = file.seek(0, io.SEEK_END) / 1e6
        if size_mb > _MAX_FILE_SIZE_MB:
            raise UserError(
                f"{path.name} is {size_mb:.0f} MB, over the limit of {_MAX_FILE_SIZE_MB} MB. "
                "Use a smaller copy."
            )
        file.seek(0)
        return file.read()


def load_photo(context: WorkerContext, photo: Photo, content: bytes) -> LoadedPhoto:
    """Decode `content` with the preprocessing of `photo`, and detect its faces."""
    preprocessing = photo.preprocessing
    square_pixels = preprocessing.square_pixels
    decoded = decode_photo(
        io.BytesIO(content), photo.name, preprocessing.page, square_pixels=square_pixels
    )
    # The search precedes the retouching, so that it also finds a face that the crop cuts.
    unretouched = preprocessing.remove_retouching()
    pixels = apply_preprocessing(decoded.pixels, unretouched)
    # The search has single-threaded phases, which label recognition and the preview overlap.
    with ThreadPoolExecutor(1, "photo-loading") as executor:
        validation = executor.submit(
            validate_source_photo, decoded, photo.name, square_pixels=square_pixels
        )
        preview = executor.submit(_create_preview, pixels)
        faces = tuple(context.detector.detect_faces(pixels))
        validation.result()
    source = PhotoSource(decoded.pixels, faces, decoded.pixels)
    key = photo.file_digest, unretouched
    loaded_photo = LoadedPhoto(key, pixels, decoded.page_count, faces, preview.result(), source)
    if preprocessing.retouching:
        return retouch_photo(context, loaded_photo, preprocessing)
    return loaded_photo


def retouch_photo(
    context: WorkerContext, previous: LoadedPhoto, preprocessing: Preprocessing
) -> LoadedPhoto:
    """Return `previous` with the retouching of `preprocessing`, whose other fields are the same.

    It decodes nothing, heals only new strokes, and searches only in a new crop that has no face.
    """
    file_digest, previous_preprocessing = previous.key
    source = previous.source
    retouching = preprocessing.retouching or SourceRetouching(source.size)
    retouching.validate_photo(source.pixels)
    source = source.update_healing(retouching.get_strokes("heal"))
    pixels = preprocess_healed_photo(source.healed_pixels, preprocessing)
    if preprocessing.remove_strokes() == previous_preprocessing.remove_strokes():
        faces = previous.faces
    else:
        faces = crop_faces(source.faces, preprocessing)
        if retouching.crop and not faces:
            faces = tuple(context.detector.detect_faces(pixels))
    key = file_digest, preprocessing
    return LoadedPhoto(key, pixels, previous.page_count, faces, _create_preview(pixels), source)


def _create_preview(pixels: ImageArray) -> QImage:
    return convert_to_qimage(downscale_by_halving(pixels, _MAX_PREVIEW_SIDE_PX))
