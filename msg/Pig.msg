# One pig's own crop: 96 rows of 192 cells in a level plane, head to the right.
Sighting sighting
float64[6] window       # x_m, y_m, plane_height_m, heading_rad, cell_m, camera_height_m
float32[] height_m      # over the floor plane; NaN where there is no reading
uint8[] in_view
uint8[] color_bgr       # empty without colour
uint8[] beliefs         # six layers of 0-255: none, trunk, head, tail, leg, hidden
float64[15] keypoints_m # five of x, y, z in the floor frame
float64 ground_m        # the surface that it stands on, over the floor plane
