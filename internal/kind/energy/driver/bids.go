package driver

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/runtime/message"
)

// bidding is what a driver keeps for a real-time market. The bids that stand are in the dispatcher's memory.
type bidding struct {
	// bidder is nil for a model that makes no bids.
	bidder   *energy.Bidder
	bidTerms battery.Bidding
	// dispatched is the power that the market has ordered for the slot that ends at dispatchEnds.
	dispatchedW  float64
	dispatchEnds time.Time
	draftBid     battery.Bid
}

func (d *Driver) setBidder(p *energy.Problem) {
	d.bidder = nil
	d.bidTerms = p.Bid
	// In a backtest nobody reads a bid that does not bind.
	if p.RealTime() && (p.Bid.Binding || !d.simulated) {
		d.bidder = p.NewBidder(d.dispatcher.Rule())
	}
}

func (d *Driver) receiveDispatch(m message.Message) error {
	// A stored model may have a series of that name, and the topic is then that series'.
	name := strings.TrimPrefix(message.Dispatch, message.Input)
	if d.history.Series(name) != nil {
		return d.ReceiveSeries(name, m)
	}
	if m.Retained {
		return input.ErrRetained
	}
	if !d.bidTerms.Binding {
		return errors.New("a dispatched power needs a model with bid.binding = true")
	}
	if d.now.Doubt != "" {
		return errors.New("a dispatched power needs the time, and " + d.now.Doubt)
	}
	powerW, err := input.ParseNumber(m.Payload)
	if err != nil {
		return err
	}
	d.dispatchedW = powerW
	d.dispatchEnds = d.dispatcher.slotEnd(d.history.AsOf(d.now.Time).Moment())
	d.due = true
	return nil
}

// commit puts in state the power that the market wants in the present slot, if bids are binding: the
// dispatched one, or else the bid's at the slot's price. Until either is known, that is 0 W.
func (d *Driver) commit(state *battery.State, now time.Time) {
	if !d.bidTerms.Binding {
		return
	}
	state.Committed = true
	end := d.dispatcher.slotEnd(now)
	if d.dispatchEnds.Equal(end) {
		state.CommittedW = d.dispatchedW
		return
	}
	bids := d.dispatcher.Memory.Bids
	at := slices.IndexFunc(bids, func(bid battery.Bid) bool { return bid.End.Equal(end) })
	if at < 0 {
		return
	}
	// Clearing is the market's step, so it takes the slot's price even where the rule may not see that yet.
	price, known := d.history.Series(battery.PriceSeries).Mean(bids[at].Start.Unix(), end.Unix())
	if known {
		state.CommittedW = bids[at].Clear(price)
	}
}

// renewBid makes the bid for the first slot whose gate is still open, and publishes it if it is new or has changed.
func (d *Driver) renewBid(view series.View) {
	if d.bidder == nil || d.now.Doubt != "" {
		return
	}
	now := view.Moment()
	bid := &d.draftBid
	bid.Start = d.dispatcher.slotEnd(now.Add(d.bidTerms.Gate()))
	bid.End = bid.Start.Add(d.dispatcher.step)
	memory := &d.dispatcher.Memory
	memory.Bids = slices.DeleteFunc(memory.Bids, func(old battery.Bid) bool { return !old.End.After(now) || old.Start.After(bid.Start) })

	bid.Bands = bid.Bands[:0]
	overridden := d.basis.Override != nil && d.basis.Override.Until.After(d.command.Until)
	if d.basis.Idle == "" && !overridden {
		err := host.Recovered(func() error {
			d.bidder.Fill(bid, view, &memory.Plan, d.stateBefore(bid.Start, now))
			return nil
		})
		if err != nil {
			bid.Bands = bid.Bands[:0]
		}
	}
	last := len(memory.Bids) - 1
	if last >= 0 && memory.Bids[last].Start.Equal(bid.Start) {
		if slices.Equal(memory.Bids[last].Bands, bid.Bands) {
			return
		}
		memory.Bids = memory.Bids[:last]
	}
	memory.Bids = append(memory.Bids, battery.Bid{Start: bid.Start, End: bid.End, Bands: slices.Clone(bid.Bands)})
	d.publishBid()
}

// stateBefore returns the states that the present command and the standing bids can lead to by start.
func (d *Driver) stateBefore(start, now time.Time) energy.BidState {
	cells := d.dispatcher.Battery()
	present := d.basis.State
	presentEnd := d.dispatcher.slotEnd(now)
	present.SocPercent = min(max(present.SocPercent+d.basis.Drift, 0), 100)
	lowest, highest := present, present
	move := func(lowestW, highestW float64, duration time.Duration) {
		lowest.Ramp = d.bidRamp(lowestW, highestW)
		highest.Ramp = lowest.Ramp
		highest.SocPercent = cells.SocAfter(highest.SocPercent, lowestW, duration)
		lowest.SocPercent = cells.SocAfter(lowest.SocPercent, highestW, duration)
		lowest.Cycles.Left += cells.Change(max(highestW, 0), duration.Hours())
		lowest.DischargedPercent -= cells.SocAfter(0, max(highestW, 0), duration)
	}
	move(d.command.PowerW, d.command.PowerW, presentEnd.Sub(now))
	likely := lowest.SocPercent
	for _, bid := range d.dispatcher.Memory.Bids {
		if !bid.Start.Before(presentEnd) && bid.Start.Before(start) {
			lowestW, highestW := bid.Extremes()
			move(lowestW, highestW, bid.End.Sub(bid.Start))
		}
	}
	if !presentEnd.Before(series.Midnight(now, 1)) && start.Equal(presentEnd) {
		lowest.DischargedPercent = 0 // a new day's cycles
	}
	return energy.BidState{Lowest: lowest, Highest: highest, LikelySocPercent: likely}
}

func (d *Driver) publishBid() {
	bids := d.dispatcher.Memory.Bids
	if d.simulated || d.bidder == nil || len(bids) == 0 {
		return
	}
	bid := bids[len(bids)-1]
	payload := message.BidPayload{
		Model: d.model.ID(), Start: bid.Start, End: bid.End, Gate: bid.Start.Add(-d.bidTerms.Gate()),
		Binding: d.bidTerms.Binding && !d.options.Shadow, PriceUnit: d.priceUnit(), Bands: make([]message.BidBand, len(bid.Bands)),
	}
	for i, band := range bid.Bands {
		payload.Bands[i] = message.BidBand(band)
	}
	d.host.PublishJSON(message.Message{Topic: message.Bid, Retained: true}, payload)
}
