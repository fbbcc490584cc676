FROM ros:jazzy-ros-base
SHELL ["/bin/bash", "-c"]
WORKDIR /opt/pig_weight_ros
COPY . .
RUN source /opt/ros/jazzy/setup.bash && apt-get update && rosdep update \
    && rosdep install --from-paths . --ignore-src -y \
    && make setup && rm -rf /var/lib/apt/lists/* /root/.cache
ENTRYPOINT ["/ros_entrypoint.sh", "bash", "-c", \
    "source scripts/activate && exec ros2 launch pig_weight_ros pig_weight.launch.py \"$@\"", "--"]
