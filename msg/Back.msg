# One pig's measures in one frame. There are none if the sighting is refused.
Sighting sighting
Feature[] features
