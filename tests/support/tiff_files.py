"""A TIFF writer for the sample formats that Pillow cannot save."""

import struct

import numpy as np


def encode_tiff(samples, bit_depth, *, photometric=None, byte_order="<", orientation=1):
    """Return an uncompressed TIFF of `samples`, shape (height, width) or (height, width, 3)."""
    height, width = samples.shape[:2]
    channel_count = samples.size // (height * width)
    if bit_depth % 8:
        bits = samples.reshape(height, -1, 1) >> np.arange(bit_depth)[::-1] & 1
        data = np.packbits(bits.reshape(height, -1).astype(np.uint8), axis=1).tobytes()
    else:
        data = samples.astype(f"{byte_order}{samples.dtype.kind}{bit_depth // 8}").tobytes()
    data += bytes(len(data) % 2)
    if photometric is None:
        photometric = 1 if channel_count == 1 else 2
    values_by_tag = {
        256: width,
        257: height,
        258: bit_depth,
        262: photometric,
        273: 8,
        274: orientation,
        277: channel_count,
        279: len(data),
        339: {"u": 1, "i": 2, "f": 3}[samples.dtype.kind],
    }
    header = (b"II" if byte_order == "<" else b"MM") + struct.pack(
        f"{byte_order}HI", 42, 8 + len(data)
    )
    entries = b"".join(
        struct.pack(f"{byte_order}HHII", tag, 4, 1, value) for tag, value in values_by_tag.items()
    )
    return header + data + struct.pack(f"{byte_order}H", len(values_by_tag)) + entries + bytes(4)
