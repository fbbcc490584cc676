# One pig's steady weight on a reference scale: one message a pig, not the indicator's stream.

std_msgs/Header header      # when it was steady, on the camera's clock
float64 weight_kg
