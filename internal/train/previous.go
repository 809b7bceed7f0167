package train

import (
	"cmp"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// outgrown is by how much the examples may multiply before a choice is made
// again. A short history favours simple candidates, which must not stay for ever.
const outgrown = 1.5

// follow notes the previous model in provenance, and returns the candidates that are worth trying after it.
func (o Options) follow(candidates []learn.Candidate, provenance *model.Provenance) []learn.Candidate {
	if o.Previous == nil {
		return candidates
	}
	provenance.RetrainedFrom = o.Previous.ID()
	before := o.Previous.Parts().Provenance
	chosenOn := cmp.Or(before.ChosenOnExamples, before.Examples)
	same := slices.IndexFunc(candidates, func(c learn.Candidate) bool { return string(c.Method) == before.Method && c.Name == before.Candidate })
	// Where the examples no longer grow, new ones take the place of old ones, and nothing tells how many.
	stands := provenance.Examples > before.Examples && float64(provenance.Examples) < outgrown*float64(chosenOn)
	if !o.KeepChoice || same < 0 || before.Interrupted || !stands {
		return candidates
	}
	provenance.ChosenOnExamples = chosenOn
	return candidates[same : same+1]
}
