"""image_transport's `compressedDepth`: a 12-byte header, then a PNG or Wilson's RVL coding."""

import struct

import numpy as np

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.intrinsics import check_size
from pig_weight_ros.camera.pictures import decode_picture
from pig_weight_ros.errors import InputError

_HEADER = struct.Struct("<iff")
_SIZE = struct.Struct("<II")
_DAMAGED = "a compressedDepth image is damaged or cut short; check the link to the camera"
_LONGEST_NUMBER = 9  # nibbles: 27 bits hold any run or difference


def decode_compressed_depth(format_name: str, data: bytes) -> Array:
    """16-bit steps, or float metres if that is what was compressed."""
    if len(data) < _HEADER.size + _SIZE.size:
        raise InputError(_DAMAGED)
    _, gain, offset = _HEADER.unpack_from(data)
    body = data[_HEADER.size :]
    codes = decode_rvl(body) if "rvl" in format_name else decode_picture(body, color=False)
    if not format_name.startswith("32FC1") or codes.dtype != np.uint16:
        return codes
    with np.errstate(all="ignore"):
        return np.where(codes > 0, np.float32(gain) / (codes - np.float32(offset)), np.float32(0))


def decode_rvl(data: bytes) -> Array:
    """Runs of zeros alternate with runs of zigzag differences, all as numbers of 3-bit groups."""
    if len(data) < _SIZE.size:
        raise InputError(_DAMAGED)
    width, height = _SIZE.unpack_from(data)
    check_size(width, height)
    pixels = width * height
    # No encoder spends more than 4 bytes on a pixel; what follows that cannot belong to the image.
    words = min((len(data) - _SIZE.size) // 4, pixels + 2)
    numbers = _numbers(np.frombuffer(data, "<u4", words, _SIZE.size))

    runs: list[int] = []
    heads: list[int] = []
    done = at = 0
    while done < pixels:
        if at + 2 > len(numbers):
            raise InputError(_DAMAGED)
        zeros, filled = numbers[at : at + 2].tolist()
        runs += (zeros, filled)
        heads += (at, at + 1)
        done, at = done + zeros + filled, at + 2 + filled
        if zeros + filled == 0 or done > pixels or at > len(numbers):
            raise InputError(_DAMAGED)
    zigzag = np.delete(numbers[:at], heads)
    image = np.zeros(pixels, np.uint16)
    image[np.repeat(np.arange(len(runs)) % 2 == 1, runs)] = (
        np.cumsum((zigzag >> 1) ^ -(zigzag & 1)) & 0xFFFF
    )
    return image.reshape(height, width)


def _numbers(words: Array) -> Array:
    """Nibbles are read from the top of each word; a nibble's top bit says that more follow."""
    octets = words.astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < 8)
    lengths = np.diff(ends, prepend=-1)
    # Padding after the last pixel may hold anything, so a number that is too long ends the list.
    too_long = np.flatnonzero(lengths > _LONGEST_NUMBER)
    if len(too_long):
        ends, lengths = ends[: too_long[0]], lengths[: too_long[0]]
    numbers = nibbles[ends].astype(np.int32)
    longer, back = np.flatnonzero(lengths > 1), 1
    while len(longer):
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
        back += 1
        longer = longer[lengths[longer] > back]
    return numbers
