package plausible

import (
	"fmt"
	"math"
	"time"
)

// Sensor is one of a site's power readings.
type Sensor int

// The sensors. Their true values keep Grid = Load - Solar - Battery.
const (
	Load Sensor = iota
	Solar
	Grid
	Battery
	sensors
)

// String returns the name of the sensor's input.
func (s Sensor) String() string {
	return [...]string{"load", "solar", "grid_power", "battery_power"}[s]
}

const (
	// The readings may be out of balance by slackW plus slackShare of the total flow, for losses and meter errors.
	slackW     = 300
	slackShare = 0.1
	// Sensors report at different times, so an imbalance must last this long to start a fault, and a balance to end one.
	settleTime = time.Minute
	// A reading is refused at once if it exceeds absurdW plus absurdFactor times the sum of the others.
	absurdW      = 30_000
	absurdFactor = 4
)

// Powers is a site's latest readings in W, with NaN for one that is missing or stale.
type Powers [sensors]float64

// Balance compares the readings of a site's powers, and names the one that does not fit. Start with the zero value.
type Balance struct {
	// Fault says what is wrong with the Faulty sensor. It is empty while all readings are trusted.
	Fault  string
	Faulty Sensor

	last Powers
	// reported and changed are when each sensor last reported, and last gave another value.
	reported, changed [sensors]time.Duration
	// unbalanced last changed at since.
	unbalanced bool
	since      time.Duration
	// absurd says that the fault is a single absurd value, which ends with that value.
	absurd bool
}

// Trusts reports whether a sensor's reading can be used.
func (b *Balance) Trusts(sensor Sensor) bool { return b.Fault == "" || b.Faulty != sensor }

// NoteReading notes that a sensor has reported. Times are from a steady clock.
func (b *Balance) NoteReading(sensor Sensor, now time.Duration) { b.reported[sensor] = now }

// Expected is what the controller knows of a battery's power without a meter.
type Expected struct {
	// CommandedW is what it was told to give, or NaN.
	CommandedW float64
	// Its power lies between LeastW and MostW, whether it follows the command or not.
	LeastW, MostW float64
}

// Check compares the latest readings.
func (b *Balance) Check(now time.Duration, powers Powers, battery Expected) {
	for sensor, watts := range powers {
		if watts != b.last[sensor] {
			b.changed[sensor] = now
		}
	}
	b.last = powers
	unbalanced := !balances(powers, battery)
	if unbalanced != b.unbalanced {
		b.unbalanced = unbalanced
		b.since = now
	}
	settled := now-b.since >= settleTime
	outlier, isAbsurd := absurdReading(powers, battery)
	stillAbsurd := unbalanced && isAbsurd
	if b.absurd && !stillAbsurd || !unbalanced && settled {
		b.Fault = ""
		b.absurd = false
	}
	alreadyKnown := b.absurd && b.Faulty == outlier
	switch {
	case !unbalanced:
	case isAbsurd && !alreadyKnown:
		b.setFault(outlier, "is far more than the site's other readings allow")
		b.absurd = true
	case b.Fault == "" && settled && b.confirmed(now):
		b.setFault(b.diagnose(battery))
	}
}

// confirmed reports whether every sensor has reported since the imbalance began.
func (b *Balance) confirmed(now time.Duration) bool {
	for sensor, watts := range b.last {
		if b.reported[sensor] <= b.since && !math.IsNaN(watts) {
			return now-b.since > 3*settleTime // it may report only changes
		}
	}
	return true
}

func (b *Balance) setFault(sensor Sensor, cause string) {
	p := b.last
	b.Faulty = sensor
	b.Fault = fmt.Sprintf("%s %s, and is set aside: load %.0f W, solar %.0f W, grid %.0f W", sensor, cause, p[Load], p[Solar], p[Grid])
	if !math.IsNaN(p[Battery]) {
		b.Fault += fmt.Sprintf(", battery %.0f W", p[Battery])
	}
}

// balances reports whether the readings agree. It is also true if too few are measured to tell.
func balances(p Powers, battery Expected) bool {
	least, most := p[Battery], p[Battery]
	if math.IsNaN(p[Battery]) {
		least, most = battery.LeastW, battery.MostW
	}
	impliedW := p[Load] - p[Solar] - p[Grid]
	nearestW := min(max(impliedW, least), most)
	flowing := (math.Abs(p[Load]) + math.Abs(p[Solar]) + math.Abs(p[Grid]) + math.Abs(nearestW)) / 2
	return !(math.Abs(impliedW-nearestW) > slackW+slackShare*flowing)
}

func absurdReading(p Powers, battery Expected) (Sensor, bool) {
	if math.IsNaN(p[Battery]) {
		p[Battery] = max(battery.MostW, -battery.LeastW)
	}
	total := 0.0
	for _, watts := range p {
		total += math.Abs(watts)
	}
	for sensor, watts := range p {
		if math.Abs(watts) > absurdW+absurdFactor*(total-math.Abs(watts)) {
			return Sensor(sensor), true
		}
	}
	return 0, false
}

// diagnose names the sensor whose fault best explains an imbalance.
func (b *Balance) diagnose(battery Expected) (Sensor, string) {
	p := b.last
	explains := func(sensor Sensor, watts float64) bool {
		corrected := p
		corrected[sensor] = watts
		return !math.IsNaN(watts) && balances(corrected, battery)
	}
	obeys := math.Abs(p[Battery]-battery.CommandedW) <= slackW+slackShare*math.Abs(battery.CommandedW)
	order := []Sensor{Battery, Grid}
	if obeys {
		order = []Sensor{Grid}
	}
	for _, sensor := range order {
		if explains(sensor, -p[sensor]) {
			return sensor, "has the wrong sign"
		}
	}
	// A 16-bit register in tenths of a watt, in watts or in tens of watts.
	for _, span := range []float64{6553.6, 65536, 655360} {
		for _, sensor := range order {
			if p[sensor] > span/2 && p[sensor] < span && explains(sensor, p[sensor]-span) {
				return sensor, "looks like a negative number that was read as unsigned"
			}
		}
	}
	stuck := func(sensor Sensor) bool { return b.changed[sensor] < b.since || p[sensor] == 0 }
	switch {
	case p[Load] == 0:
		return Load, "is stuck at 0"
	case !obeys && stuck(Battery) && explains(Battery, battery.CommandedW):
		return Battery, "fits neither the setpoint nor the other readings"
	case stuck(Grid) && b.changed[Grid] < min(b.changed[Load], b.since-settleTime):
		return Grid, "does not follow the other readings"
	case p[Grid]+p[Solar]+nanToZero(p[Battery]) < -slackW:
		return Solar, "is too low for what the site exports"
	}
	// Trust the meter, since the bill and the grid's limits depend on it, and a load sensor may miss a circuit.
	return Load, "does not fit the meter"
}

func nanToZero(value float64) float64 {
	if math.IsNaN(value) {
		return 0
	}
	return value
}
