package battery

import (
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// Plant is a Problem whose spec states the limits of hardware, which an update over the network must respect.
type Plant interface {
	// MayReplace returns why the spec cannot take the place of the running one. Configured is
	// that of the device's own model file, and both are of its kind. Own is the site's limits.
	MayReplace(running, configured problem.Problem, own Limits) error
}
