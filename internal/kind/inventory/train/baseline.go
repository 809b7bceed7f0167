package train

import "github.com/edgerule/edgerule/internal/rule/model"

// baseline returns the mean cost of meeting none of the held-out demand. Meeting it exactly costs nothing.
func (s *study) baseline() *model.Baseline {
	var y model.Baseline
	held := s.held()
	if s.Dated() {
		held = s.replayed()
	}
	for _, entry := range held {
		for item, demand := range s.demand[entry] {
			cost, _ := s.Catalog.ItemCost(item, -demand)
			y.IdleCost += cost / float64(len(held)*s.Catalog.Review)
		}
	}
	return &y
}
