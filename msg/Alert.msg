# Something in the herd that a person should look at.

string STALLED_GROWTH="stalled_growth"
string WEIGHT_LOSS="weight_loss"
string NOT_SEEN="not_seen"
string WIDENING_PEN="widening_pen"
string CALIBRATION_DRIFT="calibration_drift"

std_msgs/Header header
string alert_id             # the same when a restarted recorder publishes it again
string kind                 # one of the constants
string date                 # the day that it began, as 2026-03-14
string pen
string animal_id            # empty when it concerns the pen
string text
