package train

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

const (
	// maxFeatureValues bounds the memory of the training features, at 4 bytes each.
	maxFeatureValues = 500_000_000
)

// design is a recipe applied to every training entry.
type design struct {
	recipe   recipe.Recipe
	shape    recipe.Shape
	features []float32
	// By entry and item: a prediction is center + scale·output.
	centers, scales []float64
}

func (s *study) newDesign(r recipe.Recipe, warn func(string, ...any)) (*design, error) {
	d := &design{recipe: r, shape: r.Shape()}
	width := d.shape.Rows * d.shape.Inputs
	items := s.Items()
	if err := d.shape.Validate(); err != nil {
		return nil, err
	}
	if s.entries > maxFeatureValues/width {
		return nil, fmt.Errorf("%d days of %d features each are past the limit of %d values: train on fewer days or columns", s.entries, width, maxFeatureValues)
	}
	// Beside the features, the methods keep up to eight numbers for each entry and item.
	if err := s.CheckMemory(int64(s.entries) * int64(4*width+64*items)); err != nil {
		return nil, err
	}
	d.features = make([]float32, s.entries*width)
	d.centers = make([]float64, s.entries*items)
	d.scales = make([]float64, s.entries*items)
	reader := r.NewReader()
	zeros := make([]float32, items)
	ones := slices.Repeat([]float32{1}, items)
	var tally contexts.Tally
	for entry := range s.entries {
		if err := s.read(reader, d.features[entry*width:][:width], entry, &tally); err != nil {
			return nil, err
		}
		centers := d.centers[entry*items:][:items]
		scales := d.scales[entry*items:][:items]
		reader.Restore(centers, zeros)
		reader.Restore(scales, ones)
		floats.Sub(scales, centers)
	}
	tally.Tell(warn)
	return d, nil
}

func (d *design) items() int { return d.shape.Rows * d.shape.Outputs }

// restore overwrites dst with an entry's outputs in the items' own units, and returns it.
func (d *design) restore(dst, outputs []float64, entry int) []float64 {
	first := entry * len(dst)
	for j, output := range outputs {
		dst[j] = d.centers[first+j] + d.scales[first+j]*output
	}
	return dst
}

// predict writes a network's predictions for the entries into dst, by entry and item.
func (d *design) predict(dst []float64, n *network.Network, entries []int) {
	width := d.shape.Rows * d.shape.Inputs
	items := d.items()
	outputs := make([]float32, items)
	scratch := make([]float32, n.ScratchLen())
	for _, entry := range entries {
		n.Forward(outputs, d.features[entry*width:][:width], scratch)
		for j, output := range outputs {
			cell := entry*items + j
			dst[cell] = d.centers[cell] + d.scales[cell]*float64(output)
		}
	}
}
