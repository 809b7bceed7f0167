package asset

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	// noiseShare of an asset's rating is no change of its power.
	noiseShare = 0.02
	// shortestHeating bounds the decisions for a heater that may switch at any time.
	shortestHeating = 4 * time.Minute
)

// Run is a power that a device can hold, and the time up to which it does.
type Run struct {
	PowerW float64
	// NeededW is the part of it that cannot wait.
	NeededW float64
	Until   time.Time
}

// Round returns the run nearest to a mean power from now up to end. It keeps the asset's
// level, its least and greatest power, and its time between switches.
func Round(a Asset, state State, wantedW float64, now, end time.Time) Run {
	info := a.Info()
	leave := time.Unix(state.Leave, 0)
	if leave.After(now) && leave.Before(end) {
		wantedW *= end.Sub(now).Seconds() / leave.Sub(now).Seconds()
		end = leave
	}
	duration := end.Sub(now)
	leastW, mostW := a.Range(state, now, duration)
	wantedW = clamp(wantedW, leastW, mostW)
	if state.Leave != 0 {
		wantedW = avoidRemnant(info, state, wantedW, leastW, mostW, duration)
	}
	run := Run{PowerW: wantedW, Until: end}
	switch {
	case math.Abs(wantedW) < 1e-3*info.MaxW && leastW <= 0:
		run.PowerW = 0
	case wantedW > 0 && wantedW < info.MinW*(1-1e-9):
		run = runAtLeastPower(a, state, wantedW, now, end)
	case wantedW > 0:
		run.PowerW = max(wantedW, info.MinW)
	}
	if run.PowerW != 0 && state.LastW != 0 && math.Abs(run.PowerW-state.LastW) < noiseShare*info.MaxW && state.LastW >= leastW && state.LastW <= mostW {
		run.PowerW = state.LastW
	}
	if leastW > 0 {
		run.NeededW = min(run.PowerW, max(leastW, info.MinW))
	}
	return Hold(a, state, run, now)
}

// avoidRemnant keeps a car from being left with less than a slot at the charger's least power.
func avoidRemnant(info *Info, state State, wantedW, leastW, mostW float64, duration time.Duration) float64 {
	allW := meanW(-state.LevelKWh, duration)
	switch {
	case wantedW < info.MinW/2 && leastW == 0 && (allW > 2*info.MinW || wantedW < allW/2):
		return 0
	case allW-max(wantedW, info.MinW) >= info.MinW:
		return wantedW
	case allW > mostW:
		return clamp(max(allW-info.MinW, info.MinW), leastW, mostW)
	case allW-wantedW > info.MinW/2 && allW-info.MinW >= max(leastW, info.MinW):
		return allW - info.MinW
	}
	return allW
}

// runAtLeastPower rounds a mean that is below the device's least power: to nothing, or to that power for all or part of the time.
func runAtLeastPower(a Asset, state State, wantedW float64, now, end time.Time) Run {
	info := a.Info()
	duration := end.Sub(now)
	leastW, mostW := a.Range(state, now, duration)
	timeAt := func(meanW float64) time.Duration { return time.Duration(float64(duration) * meanW / info.MinW) }
	fills := wantedW >= mostW*(1-1e-6)
	// A car stops by itself when it is full, so its last moments may be few. A heater's would come again and again.
	shortest := info.SwitchTime
	if state.Leave == 0 {
		shortest = max(shortest, shortestHeating)
	}
	worthStarting := timeAt(wantedW) >= shortest || state.LastW != 0 && timeAt(wantedW) >= shortest/2 || state.Leave != 0
	switch {
	case leastW == 0 && !(worthStarting && (fills || wantedW >= info.MinW/2)):
		return Run{Until: end}
	case info.MinW <= mostW && (info.MinW < info.MaxW || !fills && wantedW >= info.MinW/2):
		return Run{PowerW: info.MinW, Until: end}
	}
	length := min(max(timeAt(wantedW), shortest), timeAt(mostW), duration)
	seconds := math.Ceil(length.Seconds())
	// The power makes up for whole seconds, as far as the device allows.
	if info.MinW < info.MaxW && length >= time.Second {
		seconds = math.Floor(length.Seconds())
	}
	powerW := clamp(info.MinW*length.Seconds()/seconds, info.MinW, info.MaxW)
	return Run{PowerW: min(powerW, max(info.MinW, limitW(info, state))), Until: now.Add(time.Duration(seconds) * time.Second)}
}

func limitW(info *Info, state State) float64 {
	inW, _ := info.Limits(state)
	return inW
}

// Hold keeps a run from switching the asset on or off too soon. Only a limit or a full store switches it off early.
func Hold(a Asset, state State, run Run, now time.Time) Run {
	if now.Unix() >= state.HeldUntil || (run.PowerW != 0) == (state.LastW != 0) {
		return run
	}
	until := series.Earliest(run.Until, time.Unix(state.HeldUntil, 0))
	if state.LastW == 0 {
		return Run{Until: until}
	}
	// A device without a least power runs on at a trickle.
	powerW := min(state.LastW, max(a.Info().MinW, noiseShare*a.Info().MaxW))
	_, mostW := a.Range(state, now, until.Sub(now))
	if powerW > mostW {
		return run
	}
	return Run{PowerW: powerW, Until: until}
}

// Cut returns the greatest power up to roomW that the asset can run at.
func (i *Info) Cut(powerW, roomW float64) float64 {
	const rounding = 1e-6
	if powerW <= max(0, roomW)+rounding {
		return powerW
	}
	if roomW < max(i.MinW, rounding) {
		return 0
	}
	return roomW
}

// Unmanaged returns the power that an asset would take for duration without a controller: a car and a tank fill up at once.
func Unmanaged(a Asset, state State, now time.Time, duration time.Duration) float64 {
	state.LimitW = nil
	_, mostW := a.Range(state, now, duration)
	return min(mostW, a.Info().FallbackW)
}
