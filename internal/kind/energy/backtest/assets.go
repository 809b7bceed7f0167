package backtest

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/driver"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/runtime/message"
)

// AssetStep is what one of the site's other assets did in a slot.
type AssetStep struct {
	// PowerW is the mean that it added to the import. For solar panels, that is what was curtailed.
	PowerW float64
	// LevelKWh is at the slot's end.
	LevelKWh float64
	// ShortKWh is what a car left without, or the heat that was drawn from a tank below its lowest temperature.
	ShortKWh float64
}

// device is a simulated asset.
type device struct {
	asset.Asset
	state asset.State
	// sessions holds a car's present one, if it is plugged in, and the later ones.
	sessions []sessions.Session
	// ordered says that the controller has been told of the present session's need.
	ordered bool
}

// newDevices returns a site's assets as they start at a time. A session that began earlier is left out.
func newDevices(site *home.Site, all map[string][]sessions.Session, start int64) (devices []*device) {
	if site == nil {
		return nil
	}
	for _, a := range site.Assets {
		d := &device{Asset: a, state: asset.State{LevelKWh: a.Info().StartKWh, Away: a.Info().Sort == message.CarAsset}}
		d.sessions = SessionsFrom(all[a.Info().Name], start)
		devices = append(devices, d)
	}
	return devices
}

// SessionsFrom returns those of a car's sessions that a backtest from a Unix time holds.
func SessionsFrom(all []sessions.Session, start int64) []sessions.Session {
	for len(all) > 0 && all[0].PlugIn.Unix() < start {
		all = all[1:]
	}
	return all
}

// plugIn starts a session that is due, and returns the time of the car's next coming or going, or else end.
func (d *device) plugIn(now, end int64) int64 {
	if len(d.sessions) == 0 {
		return end
	}
	session := d.sessions[0]
	if now < session.PlugIn.Unix() {
		return min(end, session.PlugIn.Unix())
	}
	if d.state.Away {
		d.state = asset.State{LevelKWh: -session.EnergyKWh, Leave: session.Leave.Unix()}
		d.ordered = false
	}
	return min(end, max(now+1, d.state.Leave))
}

// hindsight returns a view that knows what happened up to a Unix time, even within a value that is known only afterwards.
func hindsight(history *series.History, until int64) series.View {
	return history.AsOf(time.Unix(until, 0).Add(24 * time.Hour))
}

// DrawW returns what is really drawn from an asset's store in a stretch of time. A gap counts as the usual draw.
func DrawW(info *asset.Info, history *series.History, from, to int64) float64 {
	var draw [1]float64
	if hindsight(history, to).Read(draw[:], info.DrawSeries, []int64{from, to}) > 0 {
		return info.UsualDrawW
	}
	return max(0, draw[0]*info.DrawWatts)
}

// run holds a power from from up to to, and adds that to the step of a slot that lasts so many seconds.
func (d *device) run(step *AssetStep, powerW float64, from, to, seconds int64) {
	before := d.state.LevelKWh
	d.state.LevelKWh = d.Advance(d.state, powerW, time.Duration(to-from)*time.Second)
	step.PowerW += powerW * (float64(to-from) / float64(seconds))
	step.LevelKWh = d.state.LevelKWh
	if d.Info().DrawSeries != "" {
		step.ShortKWh += max(0, min(0, before)-d.state.LevelKWh)
	}
	if d.state.Leave != 0 && to >= d.state.Leave {
		step.ShortKWh -= d.state.LevelKWh
		d.state = asset.State{Away: true}
		d.sessions = d.sessions[1:]
	}
}

// Unmanaged returns what a site's assets do in each slot without a controller: cars charge at once, and tanks are kept hot.
func Unmanaged(site *home.Site, history *series.History, all map[string][]sessions.Session, edges []int64) [][]AssetStep {
	devices := newDevices(site, all, edges[0])
	steps := make([][]AssetStep, len(edges)-1)
	for t := range steps {
		steps[t] = make([]AssetStep, len(devices))
		for i, d := range devices {
			for at := edges[t]; at < edges[t+1]; {
				next := d.plugIn(at, edges[t+1])
				d.state.DrawW = DrawW(d.Info(), history, at, next)
				d.run(&steps[t][i], asset.Unmanaged(d, d.state, time.Unix(at, 0), time.Duration(next-at)*time.Second), at, next, edges[t+1]-edges[t])
				at = next
			}
		}
	}
	return steps
}

// senseAssets gives the driver the assets' readings, and returns the time of the next news of them, or else end.
func (r *run) senseAssets(now, end int64) int64 {
	for i, d := range r.devices {
		end = d.plugIn(now, end)
		var shown message.AssetPlanSlot
		d.Show(&shown, d.state.LevelKWh)
		readings := message.AssetMeasured{SocPercent: shown.SocPercent, TemperatureC: shown.TemperatureC, Plugged: new(!d.state.Away)}
		if !d.Info().Controlled {
			readings.PowerW = new(asset.Unmanaged(d, d.state, time.Unix(now, 0), time.Duration(end-now)*time.Second))
		}
		r.driver.SenseAsset(i, readings)
		// Nobody tells the controller what a car needs that something else controls.
		if d.state.Leave != 0 && !d.ordered && d.Info().Controlled {
			d.ordered = true
			r.driver.OrderNeed(i, message.Need{EnergyKWh: new(-d.state.LevelKWh), Leave: time.Unix(d.state.Leave, 0)})
		}
	}
	return end
}

// carryOutAssets runs the devices from from up to to. It returns what they add to the
// net load, and what the inverter passes besides the first battery's power.
func (r *run) carryOutAssets(step *Step, command driver.Command, from, to, seconds int64) (addedW, throughW float64) {
	site := r.driver.Dispatcher().Site()
	if site == nil || !site.IsWhole() {
		return 0, 0
	}
	if step.Assets == nil {
		step.Assets = make([]AssetStep, len(r.devices))
	}
	now := time.Unix(from, 0)
	duration := time.Duration(to-from) * time.Second
	solarW := site.SolarW(hindsight(r.history.History, to), from, to)
	if math.IsNaN(solarW) {
		solarW = 0
	}
	throughW = solarW
	for i, d := range r.devices {
		info := d.Info()
		d.state.DrawW = DrawW(d.Info(), r.history.History, from, to)
		leastW, mostW := d.Range(d.state, now, duration)
		powerW := min(max(command.Assets[i].PowerW, min(leastW, 0)), mostW)
		switch {
		case !info.Controlled:
			powerW = asset.Unmanaged(d, d.state, now, duration)
		case info.Curtails:
			powerW = max(0, site.SolarShare(info)*solarW-command.Assets[i].PowerW)
		case info.DrawSeries != "" && len(r.history.AsOf(now).Points(info.DrawSeries, from, to)) == 0:
			powerW = max(powerW, leastW) // the controller would see the temperature fall
		}
		d.run(&step.Assets[i], powerW, from, to, seconds)
		r.driver.SenseAsset(i, message.AssetMeasured{PowerW: new(info.Reported(powerW))})
		addedW += powerW
		if info.BehindInverter {
			throughW -= powerW
		}
	}
	return addedW, throughW
}
