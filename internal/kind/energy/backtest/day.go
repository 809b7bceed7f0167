package backtest

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/driver"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

// Day is what a controller would publish for one day.
type Day struct {
	Slots []DaySlot
	// OfferFault says what the offers of reserve lacked, if anything.
	OfferFault string
}

// DaySlot is one of its slots.
type DaySlot struct {
	Step
	// Command is the slot's last. A slot beyond the data has none, and is the latest plan's.
	Command *driver.Command
	// Priced says that the slot has an expected price.
	Priced bool
	Bid    []battery.BidBand
}

// Start is what a controller knows at the start of a day, besides the charge.
type Start struct {
	// Awards take the place of their products' offers, which otherwise count as accepted.
	Awards []message.AwardBlock
	// PowerW is the last setpoint, and CyclesLeft what remains of a yearly budget, if that is known.
	PowerW     float64
	CyclesLeft *float64
}

// RunDay decides the slots between edges as far as the history has their readings, and takes the rest from the latest plan.
func (p *Plant) RunDay(m *model.Model, history *series.History, edges []int64, start Start) (Day, error) {
	r, err := p.begin(m, history, edges[0])
	if err != nil {
		return Day{}, err
	}
	r.driver.MakeBids()
	midnight := r.setClock(edges[0]).Moment()
	r.driver.Dispatcher().Resume(midnight, start.PowerW, start.CyclesLeft)
	if err := r.driver.Award(start.Awards); err != nil {
		return Day{}, err
	}
	r.driver.OfferAhead(midnight, p.SocPercent)
	day := Day{Slots: make([]DaySlot, len(edges)-1), OfferFault: r.driver.OfferFault()}
	if err := r.driver.AcceptOffers(); err != nil {
		return Day{}, err
	}
	for t := range day.Slots {
		slot := &day.Slots[t]
		r.setClock(edges[t])
		slot.AwardsW = r.driver.AwardedW()
		if t == 0 || r.hasReadings(edges[t]) && day.Slots[t-1].Command != nil {
			if err := r.driver.AcceptOffers(); err != nil {
				return Day{}, err
			}
			r.runSlot(&slot.Step, edges[t], edges[t+1])
			slot.Command = new(r.driver.Command())
			slot.Command.Lacks = slices.Clone(slot.Command.Lacks)
			slot.Priced = slot.Command.Planned && r.driver.Dispatcher().Memory.Plan.Priced
			day.addBids(r.driver.Dispatcher().Memory.Bids, edges)
		} else {
			r.followPlan(slot, edges[t], edges[t+1])
		}
	}
	return day, nil
}

// hasReadings reports whether the history reaches as far as a decision at a Unix time would read it.
func (r *run) hasReadings(at int64) bool {
	return !slices.ContainsFunc(r.sources, func(source series.Source) bool {
		if source.Known == series.DayAhead || source.Optional || source.Sparse {
			return false
		}
		points := r.history.Series(source.Name).Points()
		needed := at
		if source.Known == series.Live {
			needed++
		}
		return len(points) == 0 || points[len(points)-1].End < needed
	})
}

func (d *Day) addBids(bids []battery.Bid, edges []int64) {
	for _, bid := range bids {
		t, found := slices.BinarySearch(edges[:len(d.Slots)], bid.Start.Unix())
		if found {
			d.Slots[t].Bid = bid.Bands
		}
	}
}

// followPlan fills in a slot from the plan in force. Where there is none, the battery rests.
func (r *run) followPlan(slot *DaySlot, from, to int64) {
	start := r.history.AsOf(time.Unix(from, 0)).Moment()
	plan := &r.driver.Dispatcher().Memory.Plan
	at := slices.IndexFunc(plan.Slots, func(planned battery.Slot) bool { return planned.End().After(start) })
	if at >= 0 && r.driver.Command().Planned {
		slot.Slot = plan.Slots[at]
		slot.Priced = plan.Priced
	}
	slot.Start = start
	slot.Duration = time.Duration(to-from) * time.Second
	r.SocPercent = r.driver.Dispatcher().Battery().SocAfter(r.SocPercent, slot.PowerW, slot.Duration)
	slot.SocPercent = r.SocPercent
	slot.Assets = r.plannedAssets(from)
}

// plannedAssets returns the powers that the site's plan has at a Unix time. The first solar panels stand for all.
func (r *run) plannedAssets(at int64) []AssetStep {
	steps := make([]AssetStep, len(r.devices))
	plan := r.driver.Dispatcher().SitePlan()
	next, _ := slices.BinarySearch(plan.Edges, at+1)
	if next == 0 || next >= len(plan.Edges) {
		return steps
	}
	curtailedW := plan.CurtailedW[next-1]
	for i, d := range r.devices {
		steps[i].PowerW = plan.Assets[i].PowerW[next-1]
		if d.Info().Curtails {
			steps[i].PowerW = curtailedW
			curtailedW = 0
		}
	}
	return steps
}
