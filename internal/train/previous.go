package train

import (
	"cmp"
	"slices"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train/learn"
)

// regrowthFactor is how much the data may grow before all candidates are tried again.
// A short history favours simple candidates, which must not stay for ever.
const regrowthFactor = 1.5

// narrowCandidates records the previous model in provenance. With KeepChoice it returns only
// the candidate that that model chose, while the choice is still valid.
func (o Options) narrowCandidates(candidates []learn.Candidate, provenance *model.Provenance) []learn.Candidate {
	if o.Previous == nil {
		return candidates
	}
	provenance.RetrainedFrom = o.Previous.ID()
	before := o.Previous.Parts().Provenance
	chosenOn := cmp.Or(before.ChosenOnExamples, before.Examples)
	same := slices.IndexFunc(candidates, func(c learn.Candidate) bool { return string(c.Method) == before.Method && c.Name == before.Candidate })
	// If the count has not grown, new examples may have replaced any number of old ones.
	stillValid := provenance.Examples > before.Examples && float64(provenance.Examples) < regrowthFactor*float64(chosenOn)
	if !o.KeepChoice || same < 0 || before.Interrupted || before.Method == string(learn.Simple) || !stillValid {
		return candidates
	}
	provenance.ChosenOnExamples = chosenOn
	return candidates[same : same+1]
}
