// Package sessions holds a car's stays at its charger. Package sessionfile reads them from users' files.
package sessions

import "time"

// Session is one stay at a charger, and the energy that the car took during it.
type Session struct {
	PlugIn, Leave time.Time
	EnergyKWh     float64
}
