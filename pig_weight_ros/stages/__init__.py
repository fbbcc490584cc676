"""The steps from a frame to a weight. None of them imports ROS."""
