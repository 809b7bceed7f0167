package kernel

import "math"

// Asinh replaces each value below 1e19 in size by its inverse hyperbolic sine, to within 3e-7 of 1 + the result's size.
func Asinh(values []float32) { active.asinh(values) }

// asinhTerms holds constants shared with the assembly. With |x| + √(x² + 1) = 2^n·m, and m within a
// factor √2 of 1, the result is n·ln 2 + 2·atanh((m − 1)/(m + 1)).
var asinhTerms = struct {
	one, leastMantissa, ln2 float32
	series                  [4]float32 // for 2·atanh(s)/s in s², highest power first
}{1, math.Sqrt2 / 2, math.Ln2, [4]float32{2. / 7, 2. / 5, 2. / 3, 2}}

func asinhPlain(values []float32) {
	const mantissaBits, signBit = 23, 1 << 31
	c := &asinhTerms
	for i, v := range values {
		sign := math.Float32bits(v) & signBit
		bits := math.Float32bits(math.Float32frombits(math.Float32bits(v)^sign) + float32(math.Sqrt(float64(v*v+1))))
		n := (bits - math.Float32bits(c.leastMantissa)) >> mantissaBits
		m := math.Float32frombits(bits - n<<mantissaBits)
		s := (m - 1) / (m + 1)
		series := c.series[0]
		for _, term := range c.series[1:] {
			series = series*(s*s) + term
		}
		values[i] = math.Float32frombits(math.Float32bits(float32(n)*c.ln2+s*series) ^ sign)
	}
}
