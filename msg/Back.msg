# One pig's measures in one frame. There are none if the sighting is refused.
Sighting sighting
Feature[] features
float64 cell_m          # of the pig's patch, which is 96 rows of 192 cells or else empty
float32[] height_m      # over the ground: 0 beside the pig, NaN where it has no reading
uint8[] color_bgr
uint16 frames           # more than one if the back was pieced together
