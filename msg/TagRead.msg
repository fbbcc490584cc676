# One read of an ear tag.

std_msgs/Header header      # when it was read, on the camera's clock
string tag                  # text, so that leading zeros stay; an ISO 11784 tag has 15 digits
