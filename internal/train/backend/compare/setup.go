package compare

import (
	"cmp"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/train/backend"
)

// resources are closed in the reverse of the order that they were opened in.
type resources []io.Closer

func (r *resources) learners(device backend.Device, features []float32, adam bool, starts ...*network.Network) ([]backend.Learner, error) {
	data, err := device.Load(features, starts[0].Inputs)
	if err != nil {
		return nil, err
	}
	*r = append(*r, data)
	var learners []backend.Learner
	for i, start := range starts {
		learner, err := data.NewLearner(start, backend.Optimizer{Adam: adam, Beta1: 0.5, Beta2: 0.99, Seed: 1<<40 + uint64(i)})
		if err != nil {
			return nil, err
		}
		*r = append(*r, learner)
		learners = append(learners, learner)
	}
	return learners, nil
}

func (r *resources) close() (err error) {
	for _, resource := range slices.Backward(*r) {
		err = cmp.Or(err, resource.Close())
	}
	return err
}

func uniform(random *rand.Rand, count int, low, high float32) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = low + (high-low)*random.Float32()
	}
	return values
}

func pickRows(random *rand.Rand, rows []int32) []int32 {
	for i := range rows {
		rows[i] = random.Int32N(dataRows)
	}
	return rows
}
