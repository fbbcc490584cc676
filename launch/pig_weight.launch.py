"""Starts one aisle's nodes, one process each."""

import os
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

PACKAGE = "pig_weight_ros"
NODES = "quality_gate segmenter dorsal_features weight_estimator visualizer herd_recorder"
# argument: the setting that it gives, and its description. Empty leaves the setting alone.
SETTINGS = {
    "camera": ("camera.preset", "realsense, orbbec, astra, azure_kinect, oak or zed"),
    "depth_topic": ("camera.depth_topic", "an Image, CompressedImage or PointCloud2 topic"),
    "depth_info_topic": ("camera.depth_info_topic", "if not beside the depth topic"),
    "color_topic": ("camera.color_topic", "'none' ignores colour"),
    "color_info_topic": ("camera.color_info_topic", "if not beside the colour topic"),
    "camera_info": ("camera.calibration_file", "a calibration file, in place of the topic"),
    "model": ("model", "a model folder, in place of the shipped one"),
    "provider": ("provider", "the ONNX Runtime execution provider, such as cuda"),
    "db": ("herd.db", "the herd database, in place of ~/.local/share/pig_weight/herd.db"),
    "pen": ("herd.pen", "the pen whose pigs walk through this aisle"),
    "mqtt_host": ("mqtt.host", "a broker for weights and alerts"),
}
OPTIONS = {
    "namespace": ("", "one for each aisle"),
    "params_file": ("", "settings, as in config/pig_weight.yaml"),
    "bag": ("", "a bag to replay through the nodes"),
    "rate": ("1.0", "the replay's speed; 0 is as fast as the nodes go"),
    "rviz": ("false", "open RViz"),
    "nodes": (NODES, "the nodes to start on this host"),
    "tag_port": ("", "the serial port of an ISO 11784 tag reader"),
    "scale_port": ("", "the serial port of an XK3190-A12 scale indicator"),
    "respawn": ("true", "restart a node that dies"),
    "autostart": ("true", "false leaves the lifecycle to a manager"),
    "use_sim_time": ("false", "follow /clock"),
}


def generate_launch_description() -> LaunchDescription:
    arguments = OPTIONS | {name: ("", text) for name, (_, text) in SETTINGS.items()}
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=value, description=text)
                for name, (value, text) in arguments.items()
            ),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    config = Path(get_package_share_directory(PACKAGE), "config")
    settings = {setting: given[name] for name, (setting, _) in SETTINGS.items() if given[name]}
    files = (
        [str(Path(given["params_file"]).expanduser().resolve(strict=True))]
        if given["params_file"]
        else []
    )

    def on(name: str) -> bool:
        return given[name].lower() in ("true", "1", "yes")

    def node(name: str, texts: dict[str, str], others: dict[str, object], respawn: bool) -> Node:
        values = {key: ParameterValue(text, value_type=str) for key, text in texts.items()}
        return Node(
            package=PACKAGE,
            executable=name,
            namespace=given["namespace"],
            parameters=[*files, values | others | {"use_sim_time": on("use_sim_time")}],
            additional_env=_dds_profile(config),
            respawn=respawn,
            respawn_delay=2.0,
            output="screen",
        )

    nodes = []
    if given["bag"]:
        replay = {"bag": str(Path(given["bag"]).expanduser())}
        nodes.append(node("bag_player", settings | replay, {"rate": float(given["rate"])}, False))
        # The player reads the camera's topics, and publishes them under the gate's default names.
        settings |= {
            setting: "" for setting, _ in SETTINGS.values() if setting.startswith("camera.")
        }
    managed = {} if on("autostart") else {"node.autostart": False}
    nodes += [
        node(name, settings, managed, on("respawn"))
        for name in given["nodes"].replace(",", " ").split()
    ]
    nodes += [
        node(f"{device}_reader", {"serial.port": port}, managed, on("respawn"))
        for device in ("tag", "scale")
        if (port := given[f"{device}_port"])
    ]
    if on("rviz"):
        floor = f"{given['namespace']}/floor".strip("/")
        options = ["-d", str(config / "pig_weight.rviz"), "-f", floor]
        nodes.append(
            Node(
                package="rviz2", executable="rviz2", namespace=given["namespace"], arguments=options
            )
        )
    return nodes


def _dds_profile(config: Path) -> dict[str, str]:
    """Room for images in Fast DDS, unless the user has a profile. Humble's localhost-only switch
    works by replacing the transports, and a profile would put the network back."""
    new = os.environ.get("ROS_DISTRO", "jazzy") > "jazzy"
    variable = "FASTDDS_DEFAULT_PROFILES_FILE" if new else "FASTRTPS_DEFAULT_PROFILES_FILE"
    chosen = any(
        os.environ.get(f"{name}_DEFAULT_PROFILES_FILE") for name in ("FASTDDS", "FASTRTPS")
    )
    return (
        {}
        if chosen or os.environ.get("ROS_LOCALHOST_ONLY") == "1"
        else {variable: str(config / "fastdds.xml")}
    )
