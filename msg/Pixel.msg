# A position in an image: u to the right and v down.
float64 u
float64 v
