package asset

import (
	"cmp"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/joint"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// SpareTime is kept free before a car leaves, since chargers give a little less than their rating.
	SpareTime = 15 * time.Minute
	// A need that is late is dropped after lateTime, if nothing says whether the car is still there.
	lateTime = 6 * time.Hour
	// A car whose need is unknown is expected to go on for guessedTime.
	guessedTime = 2 * time.Hour
	// A car that has just been plugged in waits arrivalTime for its need to be told, unless its charger is on already.
	arrivalTime = time.Minute
	// A car that is back within shortestTrip may not have been driven.
	shortestTrip = time.Hour
	// earlyShare of a shortfall's price is the reward for each hour that energy is in a car. Between
	// equal prices it then charges at once, which is safer if it leaves early.
	earlyShare = 5e-5
	// roundingKWh is no need at all.
	roundingKWh = 1e-6
)

// Car is a [[car]] section: a car with its charger.
type Car struct {
	Name  string  `toml:"name,omitempty"`
	MaxKW float64 `toml:"max_kw"`
	// MinKW is the charger's least power. It defaults to 6 A: on one phase up to 7.4 kW, and else on three.
	MinKW         *float64 `toml:"min_kw,omitempty"`
	SwitchMinutes *float64 `toml:"switch_minutes,omitempty"`
	Controlled    *bool    `toml:"controlled,omitempty"`
	InLoad        *bool    `toml:"in_load,omitempty"`
	// CapacityKWh and Efficiency turn a state of charge into energy at the charger.
	CapacityKWh      float64     `toml:"capacity_kwh,omitempty"`
	Efficiency       *float64    `toml:"efficiency,omitempty"`
	TargetSocPercent *float64    `toml:"target_soc_percent,omitempty"`
	Schedule         []Departure `toml:"schedule,omitempty"`

	info       Info
	zone       *time.Location
	efficiency float64
}

// Departure is a row of a car's schedule. Without days it holds on all of them.
type Departure struct {
	Leave      spec.TimeOfDay `toml:"leave"`
	Days       []string       `toml:"days,omitempty"`
	EnergyKWh  *float64       `toml:"energy_kwh,omitempty"`
	SocPercent *float64       `toml:"soc_percent,omitempty"`

	at       time.Duration
	weekdays [7]bool
}

// Info implements Asset.
func (c *Car) Info() *Info { return &c.info }

// FullChargeKWh returns what the charger gives to take the car from empty to full.
func (c *Car) FullChargeKWh() float64 { return c.CapacityKWh / c.efficiency }

func (c *Car) validate(key string, shared *spec.Common) error {
	const onePhaseKW, mostOnOnePhaseKW, usualEfficiency = 1.4, 7.4, 0.9
	leastKW := onePhaseKW
	if c.MaxKW > mostOnOnePhaseKW {
		leastKW = 3 * onePhaseKW
	}
	leastKW = setDefault(&c.MinKW, min(leastKW, c.MaxKW))
	c.efficiency = setDefault(&c.Efficiency, usualEfficiency)
	switching, err := switchTime(key, &c.SwitchMinutes)
	c.zone = shared.Zone()
	c.info = Info{
		Name: cmp.Or(c.Name, message.CarAsset), Sort: message.CarAsset, Controlled: setDefault(&c.Controlled, true), InLoad: setDefault(&c.InLoad, true),
		MinW: 1000 * leastKW, MaxW: 1000 * c.MaxKW, FallbackW: 1000 * c.MaxKW, SwitchTime: switching, ToleranceKWh: c.MaxKW / 20,
		HasCapacity: c.CapacityKWh > 0, Topics: []message.AssetTopic{message.AssetPlugged, message.AssetSoc, message.AssetNeed, message.AssetChargeNow},
	}
	for i := range c.Schedule {
		err = cmp.Or(err, c.validateDeparture(key+".schedule."+strconv.Itoa(i+1), &c.Schedule[i]))
	}
	return cmp.Or(
		rating(key+".max_kw", c.MaxKW), err,
		spec.Within(key+".min_kw", leastKW, 0, c.MaxKW),
		spec.Within(key+".capacity_kwh", c.CapacityKWh, 0, most),
		spec.Within(key+".efficiency", c.efficiency, 0.5, 1),
		c.validateTarget(key+".target_soc_percent", c.TargetSocPercent),
	)
}

func (c *Car) validateDeparture(key string, row *Departure) error {
	if row.EnergyKWh == nil && row.SocPercent == nil && c.TargetSocPercent == nil {
		return spec.Invalid(key, "needs an energy_kwh or a soc_percent, unless the car has a target_soc_percent")
	}
	for _, name := range row.Days {
		day := spec.Weekday(name)
		if day < 0 {
			return spec.Invalid(key+".days", `must list days such as "mon" or "Monday", not %.40q`, name)
		}
		row.weekdays[day] = true
	}
	var err error
	row.at, err = row.Leave.SinceMidnight(key + ".leave")
	return cmp.Or(err, spec.Within(key+".energy_kwh", spec.Or(row.EnergyKWh, 0), 0, most), c.validateTarget(key+".soc_percent", row.SocPercent))
}

func (c *Car) validateTarget(key string, percent *float64) error {
	if percent != nil && c.CapacityKWh == 0 {
		return spec.Invalid(key, "needs the car's capacity_kwh")
	}
	return spec.Within(key, spec.Or(percent, 0), 0, 100)
}

// nextDeparture returns the first row of the schedule after now, as a need. Its time is zero if there is no schedule.
func (c *Car) nextDeparture(now time.Time) (need message.Need) {
	now = now.In(c.zone)
	for day := 0; day <= 7 && need.Leave.IsZero(); day++ {
		for i := range c.Schedule {
			row := &c.Schedule[i]
			leave := series.WallClock(now, day, row.at)
			applies := len(row.Days) == 0 || row.weekdays[(int(now.Weekday())+day)%7]
			if applies && leave.After(now) && (need.Leave.IsZero() || leave.Before(need.Leave)) {
				need = message.Need{Leave: leave, EnergyKWh: row.EnergyKWh, SocPercent: row.SocPercent}
			}
		}
	}
	return need
}

// Observe implements Asset. An ordered need outranks the schedule, and a state of charge outranks the schedule's energy.
func (c *Car) Observe(now time.Time, readings message.AssetMeasured, orders *Orders, memory *Memory) State {
	need := c.nextDeparture(now)
	parted := partedWith(now, readings, memory)
	c.followSession(now, need.Leave, readings, orders, memory)
	memory.Parted = parted
	if readings.Plugged != nil && !*readings.Plugged {
		return State{Away: true}
	}
	if readings.SocPercent != nil {
		memory.read(now, *readings.SocPercent)
	} else if readings.Plugged == nil && orders.Need == nil && need.Leave.IsZero() {
		memory.Gauge = Gauge{} // nothing else would end a reading from before the car's last trip
	}
	takenKWh := memory.TakenKWh
	if orders.Need != nil {
		need = *orders.Need
		takenKWh -= memory.NeedFromKWh
	}
	if orders.Need == nil || need.EnergyKWh == nil {
		need.SocPercent = cmp.Or(need.SocPercent, c.TargetSocPercent)
	}
	lacksKWh, known := c.lacks(need, takenKWh, memory)
	if lacksKWh == 0 && need.SocPercent != nil && !parted.Changed.IsZero() {
		// A reading that no trip and no charge has moved cannot say that the need is met.
		lacksKWh, known = c.lacks(message.Need{EnergyKWh: need.EnergyKWh}, takenKWh, memory)
	}
	if memory.Lacking && known && lacksKWh == 0 {
		orders.ChargeNowUntil = time.Time{}
	}
	memory.Lacking = lacksKWh > 0

	state := State{LevelKWh: 0 - lacksKWh}
	if known && !need.Leave.IsZero() {
		state.Leave = need.Leave.Unix()
	}
	switch {
	case !orders.ChargeNowUntil.IsZero():
		state.Hurry = "charging now, as asked"
		if lacksKWh == 0 {
			state = State{LevelKWh: -c.MaxKW * guessedTime.Hours(), Hurry: state.Hurry}
		}
	case !known && !memory.On && now.Sub(memory.Arrived).Abs() < arrivalTime:
		state.Awaited = true
	case !known:
		state.Fault = "its need is not known"
	case readings.Plugged == nil && readings.PowerW == nil && orders.Need == nil:
		state.Fault = "nothing says whether it is plugged in"
	case lacksKWh == 0:
	case need.Leave.IsZero():
		state.Hurry = "charging at once, since its departure is not known"
	case !now.Before(need.Leave):
		state.Hurry = "charging at once, since it should have left"
	}
	return state
}

// partedWith returns the next value of memory.Parted.
func partedWith(now time.Time, readings message.AssetMeasured, memory *Memory) Gauge {
	parted := memory.Parted
	away := readings.Plugged != nil && !*readings.Plugged
	if away && parted.Changed.IsZero() && !memory.Gauge.Changed.IsZero() {
		parted = Gauge{Value: memory.Gauge.Value, Changed: now}
	}
	moved := spec.Or(readings.SocPercent, parted.Value) != parted.Value
	if moved || !away && now.Sub(parted.Changed) < shortestTrip {
		return Gauge{}
	}
	return parted
}

// followSession starts afresh when the car comes or goes, and at each scheduled departure.
func (c *Car) followSession(now, nextLeave time.Time, readings message.AssetMeasured, orders *Orders, memory *Memory) {
	sensed := readings.Plugged != nil
	away := sensed && !*readings.Plugged
	if away && memory.Plugged {
		*orders = Orders{}
	}
	if !now.Before(orders.ChargeNowUntil) {
		orders.ChargeNowUntil = time.Time{}
	}
	if orders.Need != nil && !now.Before(orders.Need.Leave) {
		done := !memory.Lacking && (!sensed || len(c.Schedule) > 0)
		if away || done || !sensed && now.Sub(orders.Need.Leave) > lateTime {
			orders.Need = nil
		}
	}
	due := orders.Need == nil && !memory.Leave.IsZero() && !now.Before(memory.Leave)
	switch {
	case away:
		*memory = Memory{Exact: memory.Exact} // an empty charger switches nothing
	case due && !sensed:
		*memory = Memory{On: memory.On, Switched: memory.Switched, Exact: memory.Exact}
	case sensed && !memory.Plugged:
		// What the charger was offered before may have gone to no car.
		*memory = Memory{On: memory.On, Switched: memory.Switched, Arrived: now, Exact: memory.Exact}
	case due:
		// The plug's sensor may hang, so the next departure gets its own energy.
		memory.Gauge.TakenKWh -= memory.TakenKWh
		memory.TakenKWh = 0
	}
	if orders.Need == nil || memory.Leave.IsZero() {
		memory.Leave = nextLeave
	}
	if sensed {
		memory.Plugged = *readings.Plugged
	}
}

// lacks returns the energy that is missing to a need. Between readings of the state of charge it counts what has been taken.
func (c *Car) lacks(need message.Need, takenKWh float64, memory *Memory) (kWh float64, known bool) {
	switch {
	case need.SocPercent != nil && !memory.Gauge.Changed.IsZero() && c.CapacityKWh > 0:
		kWh = (*need.SocPercent-memory.Gauge.Value)/100*c.CapacityKWh/c.efficiency - (memory.TakenKWh - memory.Gauge.TakenKWh)
	case need.EnergyKWh != nil:
		kWh = *need.EnergyKWh - takenKWh
	default:
		return 0, false
	}
	if kWh < roundingKWh {
		return 0, true
	}
	return kWh, true
}

// Constrain implements Asset. The store's level is the energy taken from now on.
func (c *Car) Constrain(store *joint.Store, h *Horizon, state State) {
	inW, _ := c.info.Limits(state)
	lacksKWh := -state.LevelKWh
	store.StartKWh = 0
	if !c.info.Controlled || state.Fault != "" || state.Hurry != "" {
		c.chargeAtOnce(store, h, state, inW)
		return
	}
	lastSlot := len(store.Steps) - 1
	for t := range store.Steps {
		until := state.Leave
		if t > 0 {
			until -= int64(SpareTime.Seconds())
		}
		step := joint.Step{InGain: 1, Retention: 1, MaxKWh: lacksKWh, LevelPrice: -earlyShare * h.ShortPrice * h.Hours(t)}
		if lacksKWh > 0 {
			step.MaxKW = inW / 1000 * h.ShareBefore(t, until)
		}
		if h.Edges[t] < state.Leave && (state.Leave <= h.Edges[t+1] || t == lastSlot) {
			laterHours := max(0, float64(until-h.Edges[t+1])/3600)
			step.MinKWh = max(0, lacksKWh-inW/1000*laterHours)
			step.ShortPrice = h.ShortPrice
			if laterHours > 0 {
				step.LevelPrice = -h.EndPrice
			}
		}
		store.Steps[t] = step
	}
}

// chargeAtOnce fixes the power of a car that the plan cannot move.
func (c *Car) chargeAtOnce(store *joint.Store, h *Horizon, state State, inW float64) {
	if !c.info.Controlled {
		inW = 0
	}
	powerKW := spec.Or(state.ActualW, inW) / 1000
	leftKWh := -state.LevelKWh
	if leftKWh == 0 {
		leftKWh = powerKW * guessedTime.Hours()
	}
	for t := range store.Steps {
		meanKW := min(powerKW, leftKWh/h.Hours(t))
		leftKWh = max(0, leftKWh-meanKW*h.Hours(t))
		store.Steps[t] = joint.Step{MinKW: meanKW, MaxKW: meanKW, InGain: 1, Retention: 1}
	}
}

// Range implements Asset. The least power leaves no more than full power can deliver later.
func (c *Car) Range(state State, now time.Time, duration time.Duration) (leastW, mostW float64) {
	inW, _ := c.info.Limits(state)
	mostW = clamp(meanW(-state.LevelKWh, duration), 0, inW)
	if state.Hurry != "" {
		return mostW, mostW
	}
	later := max(0, time.Unix(state.Leave, 0).Sub(now)-max(duration, c.info.SwitchTime))
	leastW = max(state.LeastW, meanW(-state.LevelKWh-inW/1000*later.Hours(), duration))
	return min(leastW, mostW), mostW
}

// Advance implements Asset.
func (c *Car) Advance(state State, powerW float64, duration time.Duration) float64 {
	return min(0, state.LevelKWh+powerW/1000*duration.Hours())
}

// Show implements Asset.
func (c *Car) Show(slot *message.AssetPlanSlot, levelKWh float64) { slot.NeedKWh = new(0 - levelKWh) }
