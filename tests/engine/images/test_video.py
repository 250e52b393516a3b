import subprocess

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image, ImageSequence

from engine.errors import UserError
from engine.images.label_band import add_label_band
from engine.images.label_detection import has_label_band
from engine.images.video import write_video


def test_every_gif_frame_has_label_band(portrait, tmp_path):
    frames = [add_label_band(portrait, f"AGE-PROGRESSED TO {age}") for age in (50, 51, 52)]
    assert len(list(write_video(frames, tmp_path / "a.gif"))) == 3
    with Image.open(tmp_path / "a.gif") as gif:
        decoded_frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    assert [has_label_band(frame) for frame in decoded_frames] == [True] * 3


def test_unsupported_file_extension_is_rejected(portrait, tmp_path):
    with pytest.raises(UserError, match="mp4 or"):
        list(write_video([portrait], tmp_path / "a.avi"))


def test_mp4_is_tagged_and_converted_as_bt709(tmp_path):
    skin_color = (224, 160, 130)
    list(write_video([np.full((64, 64, 3), skin_color, np.uint8)], tmp_path / "a.mp4"))
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", tmp_path / "a.mp4", "-pix_fmt", "rgb24"]
    bt709_filter = "scale=in_color_matrix=bt709:flags=accurate_rnd+full_chroma_int"
    options = ["-vf", bt709_filter, "-f", "rawvideo", "-"]
    result = subprocess.run(command + options, capture_output=True, check=True)
    assert b"yuv420p(tv, bt709/bt709/iec61966-2-1" in result.stderr
    assert list(result.stdout[:3]) == pytest.approx(skin_color, abs=2)
