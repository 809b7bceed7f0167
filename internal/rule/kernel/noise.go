package kernel

// NoiseKey selects the noise of one step.
type NoiseKey struct{ Low, High uint32 }

// The constants of Noise.
const (
	noiseMix1   = 0x21f0aaad
	noiseMix2   = 0x735a2d97
	noiseCentre = 510
	noiseLinear = 6.4210406e-3
	noiseCubic  = 5.7739543e-9
)

// NewNoiseKey returns the key of a step; a learner's first step is number 1.
// It is SplitMix64, in wrapping 64-bit arithmetic:
//
//	z = seed + step·0x9e3779b97f4a7c15
//	z = (z ^ z>>30)·0xbf58476d1ce4e5b9
//	z = (z ^ z>>27)·0x94d049bb133111eb
//	z = z ^ z>>31
//
// Low and High are the halves of z.
func NewNoiseKey(seed, step uint64) NoiseKey {
	z := seed + step*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	z ^= z >> 31
	return NoiseKey{Low: uint32(z), High: uint32(z >> 32)}
}

// Noise returns the ξ of one weight in one step. In wrapping 32-bit arithmetic,
//
//	x = index + key.Low
//	x = (x ^ x>>16)·0x21f0aaad
//	x = x ^ key.High
//	x = (x ^ x>>15)·0x735a2d97
//	x = x ^ x>>15
//
// and then in float32, where the multiply-add may be fused,
//
//	t = (the sum of the four bytes of x) − 510
//	ξ = t·(6.4210406e-3 + 5.7739543e-9·t²)
//
// ξ has the first five moments of a standard normal, its distribution function
// is within 0.004 of the normal one, and it never exceeds 4.05 in size.
//
// A weight's index is its place in a network's HiddenWeights, HiddenBias,
// OutputWeights and LinearWeights, each row-major, laid end to end in that
// order. OutputBias gets no noise.
func Noise(key NoiseKey, index uint32) float32 {
	t := byteSum(index+key.Low, key.High)
	return t * (noiseLinear + noiseCubic*(t*t))
}

func byteSum(x, keyHigh uint32) float32 {
	x = (x^x>>16)*noiseMix1 ^ keyHigh
	x = (x ^ x>>15) * noiseMix2
	x ^= x >> 15
	return float32(int32(x&0xff+x>>8&0xff+x>>16&0xff+x>>24) - noiseCentre)
}
