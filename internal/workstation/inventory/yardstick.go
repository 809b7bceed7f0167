package inventory

import "github.com/edgerule/edgerule/internal/model"

// yardstick returns the mean cost of meeting none of the held-out demand. Meeting it exactly costs nothing.
func (s *study) yardstick() *model.Yardstick {
	var y model.Yardstick
	held := s.held()
	for _, entry := range held {
		for item, demand := range s.demandOf(entry) {
			cost, _ := s.catalog.ItemCost(item, -demand)
			y.IdleCost += cost / float64(len(held))
		}
	}
	return &y
}
