package train

import "github.com/edgerule/edgerule/internal/rule/model"

// yardstick returns the mean cost of meeting none of the held-out demand. Meeting it exactly costs nothing.
func (s *study) yardstick() *model.Baseline {
	var y model.Baseline
	held := s.held()
	for _, entry := range held {
		for item, demand := range s.demandOf(entry) {
			cost, _ := s.catalog.ItemCost(item, -demand)
			y.IdleCost += cost / float64(len(held))
		}
	}
	return &y
}
