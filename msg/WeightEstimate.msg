# One pig's passage: a weight with its interval, or a refusal with its reason.
# NaN stands for "none".

string WEIGHED="weighed"
string REFUSED="refused"

string REASON_CLIPPED="clipped"
string REASON_OCCLUDED="occluded"
string REASON_HOLES="holes"
string REASON_BENT="bent"
string REASON_NOT_STANDING="not_standing"
string REASON_OFF_CENTRE="off_centre"
string REASON_UNCLEAR="unclear"
string REASON_ODD_SHAPE="odd_shape"
string REASON_OUT_OF_RANGE="out_of_range"
string REASON_INCONSISTENT="inconsistent"
string REASON_FLOOR_UNSTEADY="floor_unsteady"
string REASON_NO_FLOOR="no_floor"
string REASON_INTERRUPTED="interrupted"

std_msgs/Header header      # the capture time of the best frame, and the camera's frame
string passage_id           # unique, and the same when a recording is processed again
string source               # the camera's frame id
string status               # WEIGHED or REFUSED
string reason               # a REASON_ constant; empty when weighed
string detail               # the reason in words

float64 weight_kg
float64 low_kg              # the 90% interval
float64 high_kg
float64 confidence          # the probability of being within 5% of the scale weight
bool calibrated             # whether site weights stand behind it
string model_id

int8 direction              # +1 towards the image's right or bottom, -1 the other way, 0 neither
uint16 frames_used
float64 posture_score       # 0-100; 100 is straight
Feature[] features
Pixel[5] keypoints_px       # head, neck, back, buttocks and tail in the best depth image
bool[5] keypoints_visible
float64[] floor             # its upward normal in the camera frame, then the camera's height
