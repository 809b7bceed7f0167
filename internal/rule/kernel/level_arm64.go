//go:build !purego

package kernel

const neonLanes = 4

var neon = level{
	name: "neon", lanes: neonLanes, tiles: tilesNEON, partialTiles: partialTilesNEON,
	relu: withPlainTail(reluNEON, reluPlain), sigmoid: withPlainTail(sigmoidNEON, sigmoidPlain),
	asinh: asinhPlain, reluSlope: reluSlopePlain, sigmoidSlope: sigmoidSlopePlain,
	transposeBlocks: transposeBlocksPlain, update: updatePlain, saturate: saturateNEON,
}

// Every arm64 processor has NEON.
func available() []*level { return []*level{&plain, &neon} }

// withPlainTail completes a kernel that takes whole vectors only, as NEON has no masks.
func withPlainTail(vectors, tail func([]float32)) func([]float32) {
	return func(values []float32) {
		whole := len(values) - len(values)%neonLanes
		vectors(values[:whole])
		tail(values[whole:])
	}
}
