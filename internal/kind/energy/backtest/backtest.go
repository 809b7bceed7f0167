// Package backtest runs the device's own driver on recorded data and a
// simulated battery, so what it reports is what a device would have done.
package backtest

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/driver"
	"github.com/edgerule/edgerule/internal/kind/energy/reserve"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// Step is one slot as the controller ran it. Its power is the slot's mean.
type Step struct {
	battery.Slot
	// Fallback says that a command came from less than a fresh plan, and Lacks names what was missing.
	Fallback bool
	Lacks    []string
	// Gap bounds how much more any plan made at this slot could have earned at the prices that it expected.
	Gap float64
	// Parts is the stretches of constant power, where the slot had more than one.
	Parts []battery.Slot
	// Assets holds the site's other assets.
	Assets []AssetStep
	// AwardsW is the reserve that was held, by product.
	AwardsW map[string]float64
}

// Options are the settings of the device that a backtest stands for. The zero value is the default device.
type Options struct {
	// A planned power replaces the last one only if it differs by DeadBandW, and MinChangeInterval has passed.
	DeadBandW         float64
	MinChangeInterval time.Duration
}

// Run decides each slot between edges, in Unix seconds, from a battery that starts at socPercent.
func Run(m *model.Model, history *series.History, edges []int64, socPercent float64) ([]Step, error) {
	return (&Plant{SocPercent: socPercent}).Run(m, history, edges)
}

// Plant is the simulated battery, with what its controller keeps from one model to the next.
type Plant struct {
	SocPercent float64
	Options    Options
	// Sessions holds each car's by its name.
	Sessions map[string][]sessions.Session

	memory        driver.Memory
	devices       []*device
	assetMemories map[string]driver.AssetMemory
	awards        []reserve.Award
}

// run is one model's time in a Plant.
type run struct {
	*Plant
	host    *host.Offline
	driver  *driver.Driver
	history *input.History
	sources []series.Source
	start   int64
}

// begin starts a model's driver at a Unix time, with what the last one left.
func (p *Plant) begin(m *model.Model, history *series.History, start int64) (*run, error) {
	problem := m.Parts().Problem
	r := &run{Plant: p, host: host.NewOffline(), history: input.NewHistory(problem, 0, nil), sources: problem.Sources(), start: start}
	r.history.History = history
	options := host.Options{DeadBandW: p.Options.DeadBandW, MinChangeInterval: p.Options.MinChangeInterval}
	r.driver = driver.NewSimulated(r.host, options)
	if err := r.driver.SetModel(m, r.history); err != nil {
		return nil, err
	}
	r.driver.Dispatcher().Memory = p.memory
	r.driver.RestoreAssets(p.assetMemories)
	if p.devices == nil {
		p.devices = newDevices(r.driver.Dispatcher().Site(), p.Sessions, start)
	}
	for _, d := range p.devices {
		d.ordered = false // this driver has not heard the need
	}
	r.driver.SetAwards(p.awards)
	return r, nil
}

// Run decides each slot between edges, in Unix seconds. Every offer of reserve is accepted, and none is called.
func (p *Plant) Run(m *model.Model, history *series.History, edges []int64) ([]Step, error) {
	r, err := p.begin(m, history, edges[0])
	if err != nil {
		return nil, err
	}
	steps := make([]Step, len(edges)-1)
	if p.memory.Since.IsZero() {
		r.driver.OfferAhead(series.Midnight(r.setClock(edges[0]).Moment(), 0), p.SocPercent)
	}
	for i := range steps {
		r.setClock(edges[i])
		if err := r.driver.AcceptOffers(); err != nil {
			return nil, err
		}
		steps[i].AwardsW = r.driver.AwardedW()
		r.runSlot(&steps[i], edges[i], edges[i+1])
	}
	r.setClock(edges[len(steps)])
	r.driver.Settle()
	p.memory = r.driver.Dispatcher().Memory
	p.assetMemories = r.driver.AssetMemories()
	p.awards = r.driver.Awards()
	return steps, nil
}

func (r *run) setClock(at int64) series.View {
	view := r.history.AsOf(time.Unix(at, 0))
	r.host.Now = input.Moment{Time: view.Moment(), Uptime: time.Duration(at-r.start) * time.Second}
	return view
}

// runSlot wakes the driver at the slot's start, and whenever a value becomes known or a command ends within it.
func (r *run) runSlot(step *Step, from, to int64) {
	for at := from; at < to; {
		view := r.setClock(at)
		next := r.senseAssets(at, r.nextNews(view, to))
		r.driver.Sense(r.SocPercent, r.netLoadW(view, at, next))
		r.driver.Tick()
		command := r.driver.Command()
		end := command.Until.Unix()
		if end > at {
			next = min(next, end)
		}
		part := battery.Slot{Start: view.Moment(), Duration: time.Duration(next-at) * time.Second, RawPowerW: command.RawPowerW}
		addedW, throughW := r.carryOutAssets(step, command, at, next, to-from)
		part.PowerW = r.carryOut(command, view, part, to, addedW, throughW)
		r.driver.SensePower(part.PowerW)
		r.SocPercent = r.driver.Dispatcher().Battery().SocAfter(r.SocPercent, part.PowerW, part.Duration)
		part.SocPercent = r.SocPercent
		r.add(step, part, command)
		r.history.Revised = true
		at = next
	}
}

func (r *run) add(step *Step, part battery.Slot, command driver.Command) {
	if command.Source != driver.FromPlan {
		step.Fallback = true
		step.Lacks = command.Lacks
	}
	if step.Duration == 0 {
		step.Slot = part
		plan := &r.driver.Dispatcher().Memory.Plan
		if command.Planned {
			step.Gap = plan.Gap
			step.Price = plan.Slots[0].Price
			step.ChargeBelow = plan.Slots[0].ChargeBelow
			step.DischargeAbove = plan.Slots[0].DischargeAbove
		}
		return
	}
	if step.Parts == nil {
		step.Parts = append(step.Parts, step.Slot)
	}
	step.Parts = append(step.Parts, part)
	step.Duration += part.Duration
	step.PowerW += (part.PowerW - step.PowerW) * part.Duration.Seconds() / step.Duration.Seconds()
	step.SocPercent = part.SocPercent
}

// nextNews returns the first time after the view's at which a series has a new value, or else end.
func (r *run) nextNews(view series.View, end int64) int64 {
	now := view.Moment().Unix()
	for _, source := range r.sources {
		next := end
		if source.Known != series.DayAhead {
			points := r.history.Series(source.Name).Between(now, end)
			if len(points) > 1 {
				next = points[1].Start
			}
		} else if source.PublishedAt != nil && series.SinceMidnight(view.Moment()) < *source.PublishedAt {
			next = now + int64((*source.PublishedAt-series.SinceMidnight(view.Moment()))/time.Second)
		}
		end = min(end, next)
	}
	return end
}

// netLoadW returns the mean net load from from up to to as the view knows it, or NaN.
func (r *run) netLoadW(view series.View, from, to int64) float64 {
	site := r.driver.Dispatcher().Site()
	if site == nil {
		return math.NaN()
	}
	var netW [1]float64
	site.NetLoad(netW[:], view, []int64{from, to})
	return netW[0]
}

// carryOut returns the power that an inverter makes of a command under the real load, and what carryOutAssets returned.
func (r *run) carryOut(command driver.Command, view series.View, part battery.Slot, slotEnd int64, addedW, throughW float64) float64 {
	dispatcher := r.driver.Dispatcher()
	if dispatcher.Site() == nil {
		return command.PowerW
	}
	// A gauge reads no less than empty and no more than full, whatever the rounding.
	state := dispatcher.Complete(view, battery.State{SocPercent: min(max(r.SocPercent, 0), 100), Limits: battery.NoLimits()})
	state.NetLoadW = r.netLoadW(r.history.AsOf(time.Unix(slotEnd, 0)), part.Start.Unix(), part.End().Unix()) + addedW
	state.ThroughW = throughW
	state.NetLoadKnown = !math.IsNaN(state.NetLoadW)
	return dispatcher.Site().MeanPower(command.PowerW, command.Steering, command.NetLoadW, part.Duration, state)
}
