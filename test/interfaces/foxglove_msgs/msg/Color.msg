float64 r
float64 g
float64 b
float64 a
