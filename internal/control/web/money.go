package web

import "maps"

// money is what a slot, a day or a month has gained. Its JSON is part of the state directory.
type money struct {
	// Saved is the gain over a site without a battery or a controller. On a market it is the earnings after wear and fees.
	Saved float64 `json:"saved"`
	// Parts holds what the other assets, or on a market the reserve products, have added to Saved.
	Parts map[string]float64 `json:"parts,omitempty"`
	// OverSelfConsumption is the battery's alone.
	OverSelfConsumption float64 `json:"over_self_consumption,omitempty"`
	Bill                float64 `json:"bill,omitempty"`
}

func (m money) plus(other money) money {
	m.Saved += other.Saved
	m.OverSelfConsumption += other.OverSelfConsumption
	m.Bill += other.Bill
	parts := map[string]float64{}
	maps.Copy(parts, m.Parts)
	for name, part := range other.Parts {
		parts[name] += part
	}
	m.Parts = parts
	return m
}

// setPart replaces a part, in Saved too.
func (m *money) setPart(name string, part float64) {
	if m.Parts == nil {
		m.Parts = map[string]float64{}
	}
	m.Saved += part - m.Parts[name]
	m.Parts[name] = part
}
