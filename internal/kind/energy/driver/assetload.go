package driver

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
)

// recentRange holds an asset's recent powers. Readings come at different times, so any of them may be in the site's load.
type recentRange struct {
	lowW, highW float64
	// The range narrows to the present powers at the uptime until, unless they move again.
	until                time.Duration
	presentW, commandedW float64
}

// note takes the measured and the commanded power.
func (r *recentRange) note(now time.Duration, presentW, commandedW, noiseW float64) {
	if math.Abs(presentW-r.presentW) > noiseW || math.Abs(commandedW-r.commandedW) > noiseW {
		r.until = now + lagTime
		r.presentW = presentW
		r.commandedW = commandedW
	}
	if now >= r.until {
		r.lowW = presentW
		r.highW = presentW
	}
	if now < r.until || math.Abs(commandedW-presentW) > noiseW {
		r.lowW = min(r.lowW, presentW, commandedW)
		r.highW = max(r.highW, presentW, commandedW)
	}
}

// noteRecent brings an asset's recent powers up to date. For solar panels they are its limits.
func (d *Driver) noteRecent(a *drivenAsset) {
	presentW := a.command.PowerW
	if !a.info.Curtails {
		presentW, _ = d.presentW(a)
	}
	commandedW := presentW
	if a.state.ActualW == nil {
		commandedW = a.command.PowerW
	}
	a.recent.note(d.now.Uptime, presentW, commandedW, departureShare*a.info.MaxW/2)
}

// withoutAssets takes the power of the chosen assets out of a reading. While one is changing its power, the result stays as near to lastW as it can.
func (d *Driver) withoutAssets(watts, lastW float64, chosen func(*asset.Info) bool) float64 {
	var presentW, lowW, highW float64
	for _, a := range d.assets {
		if !chosen(a.info) {
			continue
		}
		powerW, _ := d.presentW(a)
		presentW += powerW
		d.noteRecent(a)
		if a.info.Curtails {
			lowW += powerW
			highW += powerW
			continue
		}
		lowW += a.recent.lowW
		highW += a.recent.highW
	}
	if math.IsNaN(lastW) || lowW == highW {
		return watts - presentW
	}
	return min(max(lastW, watts-highW), watts-lowW)
}

// outsideLoadW returns what the assets draw that the load's readings do not include.
func (d *Driver) outsideLoadW() (totalW float64) {
	for _, a := range d.assets {
		if !a.info.Curtails && !a.info.InLoad {
			powerW, _ := d.presentW(a)
			totalW += powerW
		}
	}
	return totalW
}

func isInLoad(info *asset.Info) bool { return info.InLoad }

// ownW returns what a reading of the load or the solar power would be without the assets. That is what the history keeps.
func (d *Driver) ownW(name string, watts float64) float64 {
	if math.IsNaN(watts) {
		return watts
	}
	lastW := spec.Or(d.latestW(name), math.NaN())
	if name == home.SolarSeries {
		return d.uncurtailedW(watts, lastW)
	}
	ownW := d.withoutAssets(watts, lastW, isInLoad)
	// A jump of the load was an asset's if its own reading has explained it since.
	jumpW := departureShare * d.ratingW
	explainedW := d.withoutAssets(watts, math.NaN(), isInLoad)
	if math.Abs(explainedW-d.sensors.beforeJumpW) < jumpW {
		ownW = explainedW
	}
	if math.Abs(ownW-lastW) > jumpW {
		d.sensors.beforeJumpW = lastW
	}
	if d.dispatcher.Site().Watts[home.SolarSeries] > 0 {
		return max(ownW, min(0, watts)) // it is no net load
	}
	return ownW
}

// uncurtailedW returns what the panels could give when they give solarW. While a limit holds them
// back, that is the plan's forecast, and at least a little more than they give, so that more sun is found.
func (d *Driver) uncurtailedW(solarW, lastW float64) float64 {
	const nearShare, nearW, moreShare = 0.05, 50, 1.15
	site := d.dispatcher.Site()
	var lowW, highW float64
	limited := false
	for _, a := range d.assets {
		if a.info.Curtails && a.info.Controlled && d.record != nil && !d.options.Shadow {
			d.noteRecent(a)
			lowW += a.recent.lowW
			highW += a.recent.highW
			limited = limited || a.recent.lowW < a.info.MaxW
		}
	}
	marginW := nearShare*lowW + nearW
	switch {
	case !limited || solarW < lowW-marginW:
		return solarW
	case lowW < highW && lastW > 0:
		return max(solarW, lastW) // the reading may be from under the last limit
	case solarW > highW+marginW && site.CurtailableShare() == 1:
		return solarW // the panels ignore their limit
	}
	plan := d.dispatcher.SitePlan()
	next, _ := slices.BinarySearch(plan.Edges, d.now.Unix()+1)
	expectedW := 0.0
	if next > 0 && next < len(plan.Edges) {
		expectedW = plan.SolarW[next-1]
	}
	return max(solarW, min(site.PanelsW, max(expectedW, moreShare*solarW)))
}

// solarLimitMoved reports whether the panels' limit has just changed, so that what they could give is still a guess.
func (d *Driver) solarLimitMoved() bool {
	return slices.ContainsFunc(d.assets, func(a *drivenAsset) bool { return a.info.Curtails && a.recent.lowW < a.recent.highW })
}

// potentialSolarW returns the solar power before curtailment, as measured or else as planned.
func (d *Driver) potentialSolarW() float64 {
	plan := d.dispatcher.SitePlan()
	expectedW := 0.0
	if len(plan.Edges) > 0 {
		expectedW = plan.SolarW[0]
	}
	if d.simulated {
		return expectedW
	}
	return spec.Or(d.latestW(home.SolarSeries), expectedW)
}

// restateReadings corrects the latest load and solar power for what has been heard of the assets since.
func (d *Driver) restateReadings() {
	for _, a := range d.assets {
		d.noteRecent(a)
	}
	d.restate(home.LoadSeries, d.sensors.load)
	d.restate(home.SolarSeries, d.sensors.solar)
}

func (d *Driver) restate(name string, r reading) {
	meter := d.history.Meter(name)
	if meter == nil || !d.current(r) || !d.believes(name) || d.now.Doubt != "" {
		return
	}
	value := d.ownW(name, r.value) / d.dispatcher.Site().Watts[name]
	if value != meter.Latest(d.now.Time) {
		d.history.AddReading(name, d.now.Time, value)
	}
}
