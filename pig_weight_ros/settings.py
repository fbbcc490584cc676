"""Every setting, once. ROS parameters, `config/` and the reference page derive from here."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from pydantic.fields import FieldInfo

from pig_weight_ros.errors import InputError
from pig_weight_ros.presets import PRESETS


class Group(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )


class CameraSettings(Group):
    preset: str = Field(
        default="",
        description="Takes a driver's topics: realsense, orbbec, astra, azure_kinect, oak or zed.",
    )
    depth_topic: str = Field(
        default="",
        description="Depth as an Image, CompressedImage or PointCloud2. Empty is depth/image.",
    )
    depth_info_topic: str = Field(
        default="", description="Empty is camera_info beside the depth topic."
    )
    color_topic: str = Field(default="", description="Empty is color/image; 'none' ignores colour.")
    color_info_topic: str = Field(
        default="", description="Empty is camera_info beside the colour topic."
    )
    calibration_file: str = Field(
        default="", description="A ROS calibration file, used in place of the depth camera's info."
    )
    depth_unit_m: float = Field(
        default=0.001, ge=0.00005, le=0.01, description="One step of 16-bit depth, in metres."
    )
    depth_to_color: str = Field(
        default="",
        description="'x y z qx qy qz qw': takes depth-frame points into the colour frame, "
        "in place of TF.",
    )

    @field_validator("preset")
    @classmethod
    def _known(cls, preset: str) -> str:
        if preset and preset not in PRESETS:
            raise ValueError(f"choose from {', '.join(PRESETS)}")
        return preset

    @field_validator("depth_to_color")
    @classmethod
    def _seven_numbers(cls, text: str) -> str:
        numbers = [float(word) for word in text.split()]
        if numbers and not (len(numbers) == 7 and 0.5 < sum(q * q for q in numbers[3:]) < 2):
            raise ValueError("give a translation in metres and a unit quaternion")
        return text


class RegionSettings(Group):
    left: float = Field(
        default=0.0, ge=0, le=1, description="Ignore pigs left of this share of the image."
    )
    top: float = Field(
        default=0.0, ge=0, le=1, description="Ignore pigs above this share of the image."
    )
    right: float = Field(
        default=1.0, ge=0, le=1, description="Ignore pigs right of this share of the image."
    )
    bottom: float = Field(
        default=1.0, ge=0, le=1, description="Ignore pigs below this share of the image."
    )

    @model_validator(mode="after")
    def _not_empty(self) -> "RegionSettings":
        if self.left >= self.right or self.top >= self.bottom:
            raise ValueError("left must be less than right, and top less than bottom")
        return self


class QualitySettings(Group):
    min_sharpness: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="A frame is blurred below this share of the recent median Laplacian variance.",
    )
    max_similarity: float = Field(
        default=0.98,
        ge=0,
        le=1,
        description="A frame is a repeat above this SSIM with the last new frame.",
    )
    max_hole_share: float = Field(
        default=0.85,
        ge=0,
        le=1,
        description="A frame is withheld when more of its changed region than this has no depth.",
    )


class FloorSettings(Group):
    camera_height_m: float = Field(
        default=0.0,
        ge=0,
        le=5,
        description="From the lens to the surface that the pigs stand on; 0 finds it in the data.",
    )
    tilt_right_deg: float = Field(
        default=0.0,
        ge=-35,
        le=35,
        description="With a given height: how far right of the optical axis straight down lies.",
    )
    tilt_down_deg: float = Field(
        default=0.0,
        ge=-35,
        le=35,
        description="With a given height: how far below the optical axis straight down lies.",
    )


class PassageSettings(Group):
    aisle: str = Field(
        default="",
        max_length=64,
        description="Starts every passage id. Empty takes the ROS namespace, or else 'aisle'.",
    )
    frames: int = Field(
        default=5, ge=1, le=16, description="How many of a passage's frames are measured."
    )
    min_posture_score: float = Field(
        default=66.0,
        ge=0,
        le=100,
        description="A pig is too bent to weigh below this posture score.",
    )
    max_unseen_share: float = Field(
        default=0.15,
        ge=0,
        le=0.5,
        description=(
            "A frame is refused when more of the trunk than this is hidden or has no depth."
        ),
    )
    lost_after_s: float = Field(
        default=1.5,
        ge=0.3,
        le=30,
        description="How long a pig may vanish mid-view and keep its passage.",
    )


class CloudSettings(Group):
    smoothing_m: float = Field(
        default=0.02,
        ge=0.001,
        le=0.1,
        description="The spatial sigma of the edge-preserving filter.",
    )
    edge_m: float = Field(
        default=0.02, ge=0.001, le=0.2, description="The range sigma of the edge-preserving filter."
    )
    neighbours: int = Field(default=30, ge=3, le=100, description="The statistical filter's k.")
    outlier_sigma: float = Field(
        default=2.0, ge=0.5, le=10, description="The statistical filter's sigma."
    )
    cluster_points: int = Field(default=10, ge=3, le=30, description="DBSCAN's minimum of points.")
    voxel_m: float = Field(
        default=0.015, ge=0.002, le=0.03, description="The side of a sampling voxel."
    )


class HerdSettings(Group):
    db: str = Field(
        default="", description="The herd database. Empty is ~/.local/share/pig_weight/herd.db."
    )
    pen: str = Field(
        default="",
        max_length=200,
        description="The pen whose pigs walk through this aisle. Empty takes the aisle's name.",
    )
    timezone: str = Field(
        default="", description="Where days begin, such as Europe/Berlin. Empty is this machine's."
    )
    tag_window_s: float = Field(
        default=2.0,
        ge=0.1,
        le=60,
        description="A tag read this near to a passage's stamp can belong to it.",
    )
    scale_window_s: float = Field(
        default=5.0,
        ge=0.1,
        le=120,
        description="A scale reading this near to a passage's stamp can belong to it.",
    )
    ship_min_kg: float = Field(
        default=118.0, ge=5, le=400, description="The shipping window's lowest live weight."
    )
    ship_max_kg: float = Field(
        default=136.0, ge=5, le=400, description="The shipping window's highest live weight."
    )
    ship_within_days: int = Field(
        default=7, ge=0, le=60, description="The shipping list looks this many days ahead."
    )
    unseen_days: int = Field(
        default=2,
        ge=1,
        le=30,
        description="An animal is missing after this many of its pen's weighing days without it.",
    )
    drift_share: float = Field(
        default=0.03,
        ge=0.005,
        le=0.5,
        description="The calibration has drifted when camera and scale differ by this share.",
    )
    feed_table: str = Field(
        default="",
        description="The farm's table of feed by weight. Empty takes the built-in equation.",
    )
    feed_mj_per_kg: float = Field(
        default=13.8,
        ge=8,
        le=20,
        description="The feed's metabolisable energy, for the built-in equation.",
    )

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    @field_validator("timezone")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, OSError) as error:
            raise ValueError("give a name such as Europe/Berlin") from error

    @model_validator(mode="after")
    def _not_empty(self) -> "HerdSettings":
        if self.ship_min_kg >= self.ship_max_kg:
            raise ValueError("ship_min_kg must be less than ship_max_kg")
        return self


class MqttSettings(Group):
    host: str = Field(default="", description="The broker for weights and alerts. Empty is none.")
    port: int = Field(default=1883, ge=1, le=65535, description="The broker's port.")
    prefix: str = Field(
        default="pig_weight",
        pattern=r"^[^#+]+$",
        description="Topics are PREFIX/AISLE/weights, alerts and status.",
    )
    username: str = Field(
        default="", description="Its password comes from the variable PIG_WEIGHT_MQTT_PASSWORD."
    )
    tls: bool = Field(default=False, description="Encrypt, and check the broker's certificate.")


class SerialSettings(Group):
    port: str = Field(
        default="", description="The device of a tag_reader or scale_reader, such as /dev/ttyUSB0."
    )
    baud: int = Field(default=9600, ge=300, le=230400, description="The device's speed.")
    framing: Literal["8N1", "8E1", "8O1", "7E1", "7O1"] = Field(
        default="8N1", description="Data bits, parity and stop bits: 8N1, 8E1, 8O1, 7E1 or 7O1."
    )
    steady_s: float = Field(
        default=1.0,
        ge=0.2,
        le=30,
        description="A scale's weight counts once it has held within 2% for this long.",
    )
    min_kg: float = Field(
        default=5.0, ge=0.5, le=100, description="A scale is empty below this weight."
    )


class NodeSettings(Group):
    queue_frames: int = Field(
        default=60,
        ge=1,
        le=300,
        description="How many frames may wait for a node before it drops one.",
    )
    autostart: bool = Field(default=True, description="False leaves the lifecycle to a manager.")
    silence_s: float = Field(
        default=2.0,
        ge=0.2,
        le=600,
        description="The stream has ended after this long without depth. Later nodes wait longer.",
    )


class Settings(Group):
    model: str = Field(
        default="",
        description="A model folder. Empty is the shipped prior; 'fusion' adds its network.",
    )
    provider: str = Field(
        default="cpu",
        description="The ONNX Runtime execution provider, such as cuda or CUDAExecutionProvider.",
    )
    camera: CameraSettings = CameraSettings()
    region: RegionSettings = RegionSettings()
    quality: QualitySettings = QualitySettings()
    floor: FloorSettings = FloorSettings()
    passage: PassageSettings = PassageSettings()
    cloud: CloudSettings = CloudSettings()
    herd: HerdSettings = HerdSettings()
    mqtt: MqttSettings = MqttSettings()
    serial: SerialSettings = SerialSettings()
    node: NodeSettings = NodeSettings()

    @classmethod
    def from_values(cls, values: Mapping[str, Any]) -> "Settings":
        """Build from nested values, dotted names, or both."""
        nested: dict[str, Any] = {}
        for name, value in _dotted(values):
            group, _, field = name.rpartition(".")
            (nested.setdefault(group, {}) if group else nested)[field] = value
        try:
            return cls.model_validate(nested)
        except ValidationError as error:
            first = error.errors()[0]
            name = ".".join(map(str, first["loc"]))
            raise InputError(
                f"setting {name} = {first['input']!r}: {first['msg']}; see docs/parameters.md"
            ) from error


def read_params_file(path: Path) -> dict[str, Any]:
    """The values in a ROS parameter file, by dotted name, whichever nodes its sections are for."""
    try:
        values = dict(_dotted(yaml.safe_load(path.read_bytes())))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the parameter file's path") from error
    except (yaml.YAMLError, AttributeError) as error:
        raise InputError(
            f"{path}: not a parameter file; start from config/pig_weight.yaml"
        ) from error
    named = {name.rpartition("ros__parameters.")[2]: value for name, value in values.items()}
    named.pop("use_sim_time", None)
    return named


def described(
    group: type[BaseModel] = Settings, prefix: str = ""
) -> Iterator[tuple[str, FieldInfo]]:
    """Each setting's dotted name and definition."""
    for name, field in group.model_fields.items():
        if isinstance(field.default, Group):
            yield from described(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name, field


def bounds(field: FieldInfo) -> tuple[float, float] | None:
    limits = [
        getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)
    ]
    return (limits[0], limits[1]) if limits else None


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
