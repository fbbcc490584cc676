# One measure of a back. The name ends in its unit, as in length_m.
string name
float64 value
