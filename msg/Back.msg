# One pig's measures in one frame. There are none if the sighting is refused.
Sighting sighting
Feature[] features
uint16 frames           # more than one if the back was pieced together
