"""Encoding of a frame sequence as an MP4 or a GIF."""

from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path

import cv2
import imageio_ffmpeg
from PIL import Image

from engine.arrays import ImageArray
from engine.errors import UserError
from engine.images.label_band import DISCLAIMER
from engine.io.atomic_write import open_atomic

MAX_FRAME_RATE = 10
_MIN_FRAME_RATE = 2
_MIN_DURATION_SECONDS = 4
# FFmpeg's default is BT.601 with no tags, which most players decode as BT.709. The transfer tag
# is sRGB's, because the frames keep that curve.
_COLOR_FILTER = (
    "scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_int,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1:range=tv"
)


def select_frame_rate(frame_count: int) -> int:
    """Return the frames per second: fewer for a short video, so that it can be followed."""
    return min(max(frame_count // _MIN_DURATION_SECONDS, _MIN_FRAME_RATE), MAX_FRAME_RATE)


def write_video(
    frames: Iterable[ImageArray], path: Path, frame_rate: int = MAX_FRAME_RATE
) -> Generator[None]:
    """Write `frames` to `path`, yielding after each. Closing the generator early writes no file."""
    writers_by_suffix = {".mp4": _write_mp4, ".gif": _write_gif}
    if (write_frames := writers_by_suffix.get(path.suffix.lower())) is None:
        raise UserError(
            f"{path.name} has an unsupported file extension. End the name in .mp4 or .gif."
        )
    yield from write_frames(frames, path, frame_rate)


def _write_gif(frames: Iterable[ImageArray], path: Path, frame_rate: int) -> Generator[None]:
    images = []
    for frame in frames:
        images.append(Image.fromarray(frame).quantize(method=Image.Quantize.MEDIANCUT))
        yield
    with open_atomic(path) as file:
        images[0].save(
            file,
            "GIF",
            save_all=True,
            append_images=images[1:],
            duration=1000 // frame_rate,
            loop=0,
            comment=DISCLAIMER,
        )


def _write_mp4(frames: Iterable[ImageArray], path: Path, frame_rate: int) -> Generator[None]:
    frame_iterator = iter(frames)
    frame = next(frame_iterator, None)
    assert frame is not None
    # H.264 with 4:2:0 chroma subsampling requires even dimensions.
    height, width = (length + length % 2 for length in frame.shape[:2])
    with open_atomic(path.absolute()) as file:
        encoder = imageio_ffmpeg.write_frames(
            file.name,
            (width, height),
            fps=frame_rate,
            quality=None,
            codec="libx264",
            macro_block_size=2,
            output_params=[
                *("-vf", _COLOR_FILTER),
                # It has the default preset's error in half the time, in a file of about 1 MB.
                *("-preset", "superfast"),
                *("-f", "mp4", "-crf", "17", "-metadata", f"comment={DISCLAIMER}"),
            ],
        )
        with closing(encoder):
            encoder.send(None)
            while frame is not None:
                bottom_px = height - frame.shape[0]
                right_px = width - frame.shape[1]
                padded = cv2.copyMakeBorder(frame, 0, bottom_px, 0, right_px, cv2.BORDER_REPLICATE)
                encoder.send(padded)
                yield
                frame = next(frame_iterator, None)
        # imageio-ffmpeg does not check FFmpeg's exit status. FFmpeg writes the moov atom last.
        if b"moov" not in Path(file.name).read_bytes()[-100_000:]:
            raise OSError("the video encoder exited before it finalized the MP4")
