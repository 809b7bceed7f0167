package learn

import "github.com/edgerule/edgerule/internal/rule/network"

// WarmStart returns the run's previous network, thinned on features to the
// width of cold. It returns cold where there is none, or their shapes differ.
// Only a fit that holds nothing out may use it: those weights have seen the validation data.
func (r Run) WarmStart(cold *network.Network, features []float32) *network.Network {
	previous := r.Previous
	if previous == nil || previous.Hidden == 0 || cold.Hidden == 0 ||
		previous.Inputs != cold.Inputs || previous.Outputs != cold.Outputs || previous.Activation != cold.Activation {
		return cold
	}
	warm, err := Thin(previous, features, cold.Hidden)
	if err != nil {
		return cold // its outputs on these rows are not finite
	}
	return warm
}
