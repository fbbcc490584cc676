"""The default topics of common camera drivers: native depth, which has the widest view, and
colour."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    depth: str
    colors: tuple[str, ...]  # the names differ between driver versions; whichever is published


_ORBBEC = Preset("/camera/depth/image_raw", ("/camera/color/image_raw",))
DEFAULT = Preset("depth/image", ("color/image",))
PRESETS = {
    "realsense": Preset("/camera/camera/depth/image_rect_raw", ("/camera/camera/color/image_raw",)),
    "orbbec": _ORBBEC,
    "astra": _ORBBEC,
    "azure_kinect": Preset("/depth/image_raw", ("/rgb/image_raw", "/rgb/image_raw/compressed")),
    "oak": Preset("/oak/stereo/image_raw", ("/oak/rgb/image_raw",)),
    "zed": Preset(
        "/zed/zed_node/depth/depth_registered",
        ("/zed/zed_node/rgb/color/rect/image", "/zed/zed_node/rgb/image_rect_color"),
    ),
}


def info_topic(image_topic: str) -> str:
    """camera_info is a sibling of the image, whatever its transport."""
    image = image_topic.removesuffix("/compressedDepth").removesuffix("/compressed")
    return image[: image.rfind("/") + 1] + "camera_info"
