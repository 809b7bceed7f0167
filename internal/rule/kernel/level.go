package kernel

import (
	"fmt"
	"os"
	"strings"
)

// LevelVariable names the environment variable that forces a level: plain, avx2, avx512 or neon.
const LevelVariable = "EDGERULE_KERNELS"

// level is the set of kernels for one instruction set.
type level struct {
	name string

	// tiles[rows-1][vectors-1] multiplies in tiles of that shape; see Product.
	// A nil table leaves products to plain Go.
	tiles [][]func(tiling)
	// partialTiles are for a last vector that is not full.
	partialTiles [][]func(tiling)
	lanes        int

	relu, sigmoid, asinh    func(values []float32)
	reluSlope, sigmoidSlope func(gradients, activations []float32)
	transposeBlocks         func(transposition)
	update                  func(updating)
	saturate                func(rounds int) (operations int)
}

var plain = level{
	name: "plain",
	relu: reluPlain, sigmoid: sigmoidPlain, asinh: asinhPlain, reluSlope: reluSlopePlain, sigmoidSlope: sigmoidSlopePlain,
	transposeBlocks: transposeBlocksPlain, update: updatePlain, saturate: saturatePlain,
}

var active, errLevel = choose(available(), os.Getenv(LevelVariable))

// choose picks from levels, which end with the best.
func choose(levels []*level, wanted string) (*level, error) {
	best := levels[len(levels)-1]
	if wanted == "" {
		return best, nil
	}
	var names []string
	for _, l := range levels {
		if l.name == wanted {
			return l, nil
		}
		names = append(names, l.name)
	}
	return best, fmt.Errorf("%s is %q, but this processor has: %s", LevelVariable, wanted, strings.Join(names, ", "))
}

// Level names the kernels in use. The error says that LevelVariable asked for
// a level that is not available, in which case the best one is in use.
func Level() (string, error) { return active.name, errLevel }

// Saturate keeps one core's multiply-add units full for some rounds, and returns
// the number of floating-point operations done. Timing it gives the core's peak.
func Saturate(rounds int) (operations int) { return active.saturate(max(rounds, 1)) }

var saturated float32

func saturatePlain(rounds int) int {
	x := saturated
	a := x
	b := x + 1
	c := x + 2
	d := x + 3
	e := x + 4
	f := x + 5
	for range rounds {
		a = a*x + x
		b = b*x + x
		c = c*x + x
		d = d*x + x
		e = e*x + x
		f = f*x + x
	}
	sum := a + b + c + d + e + f
	if sum != 0 { // never, but the compiler must keep the loop
		saturated = sum
	}
	return 12 * rounds
}
