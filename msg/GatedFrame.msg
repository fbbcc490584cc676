# From quality_gate: one decoded depth frame, and whether it is fit for weighing.

uint8 GOOD=0
uint8 REPEAT=1
uint8 BLURRED=2
uint8 HOLES=3

std_msgs/Header header
bool end_of_stream                  # no frame; every open passage is to be closed
uint8 verdict
builtin_interfaces/Time view_stamp  # of the frame that this one repeats, or else its own
sensor_msgs/Image depth             # 16UC1, millimetres; empty in a repeat
sensor_msgs/Image color             # bgr8, registered to depth; empty in a repeat or without colour
sensor_msgs/CameraInfo camera_info
