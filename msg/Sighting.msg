# One pig in one chosen frame.
string passage_id
builtin_interfaces/Time stamp
Pixel[5] keypoints_px
bool[5] visible
float64 posture_score
float64 unseen_share    # of the trunk
float64 view_slope      # the tangent of the angle from straight down to mid-trunk
string refusal          # a WeightEstimate REASON_ constant; empty while fit to weigh
