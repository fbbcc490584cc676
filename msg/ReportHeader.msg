# Sent on for every frame. It lists recently closed passages too, so a lost message loses no closing.
std_msgs/Header header
bool end_of_stream
float64[] floor         # the upward normal in the camera frame, then the camera's height; or empty
Passage[] passages
