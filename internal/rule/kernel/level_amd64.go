//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var avx2 = level{
	name: "avx2", lanes: 8, tiles: tilesAVX2, partialTiles: partialTilesAVX2,
	relu: reluAVX2, sigmoid: sigmoidAVX2, asinh: asinhAVX2, reluSlope: reluSlopeAVX2, sigmoidSlope: sigmoidSlopeAVX2,
	transposeBlocks: transposeBlocksAVX2, update: updateAVX2, saturate: saturateAVX2,
}

// A mask costs nothing in AVX-512, so one set of tiles serves full and partial vectors.
var avx512 = level{
	name: "avx512", lanes: 16, tiles: partialTilesAVX512, partialTiles: partialTilesAVX512,
	relu: reluAVX512, sigmoid: sigmoidAVX512, asinh: asinhAVX512, reluSlope: reluSlopeAVX512, sigmoidSlope: sigmoidSlopeAVX512,
	transposeBlocks: transposeBlocksAVX2, update: updateAVX512, saturate: saturateAVX512,
}

func available() []*level {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return []*level{&plain}
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512BW:
		return []*level{&plain, &avx2}
	}
	return []*level{&plain, &avx2, &avx512}
}
