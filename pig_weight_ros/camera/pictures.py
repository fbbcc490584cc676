"""Decodes PNG, TIFF and JPEG bytes, after checking from the header that their size is sane."""

import io
import warnings

import cv2
import numpy as np
from PIL import Image

from pig_weight_ros.arrays import Array
from pig_weight_ros.camera.intrinsics import MAX_PIXELS, check_size
from pig_weight_ros.errors import InputError

_UNREADABLE = "not a readable picture: empty, damaged or cut short; save or send it again"


def decode_picture(data: bytes, color: bool) -> Array:
    """BGR if `color`, and otherwise exactly what is stored."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(
                io.BytesIO(data), formats=("PNG", "TIFF", "JPEG", "PPM", "BMP")
            ) as header:
                size = header.size
                if header.format == "PNG" and size[0] * size[1] <= MAX_PIXELS:
                    header.verify()  # or libpng prints its own complaint
    except Image.DecompressionBombError as error:
        raise InputError("a picture over the limit of 4096x3072; check the resolution") from error
    except (OSError, SyntaxError, ValueError, LookupError) as error:
        raise InputError(_UNREADABLE) from error
    check_size(*size)
    image = cv2.imdecode(
        np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR if color else cv2.IMREAD_UNCHANGED
    )
    if image is None:
        raise InputError(_UNREADABLE)
    return image
