package battery

// Beside is what a site's other assets mean for its first battery, in each slot of a plan.
type Beside struct {
	// AddedW is what they add to the net load.
	AddedW []float64
	// ThroughW is the power that the battery's inverter passes besides the battery's own.
	ThroughW []float64
	// CurtailableW is the solar power that can still be given up.
	CurtailableW []float64
}
