# One pig's visit to the view.
string passage_id
builtin_interfaces/Time first_seen
int8 direction
bool closed
float64[] keypoints_m   # five of x, y, z in the floor frame; empty if not found in this frame
