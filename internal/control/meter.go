package control

import (
	"cmp"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// meter is what a schedule follows of a battery behind a meter.
type meter struct {
	// netLoadW is from the latest readings, if it is known.
	netLoadW float64
	known    bool
	// drawnWs is the energy that the battery should have given under the decision in force.
	drawnWs float64
}

func (s *schedule) savings() *protocol.Savings {
	site := s.dispatcher.Site()
	account := &s.dispatcher.Memory.Account
	if site == nil || account.Currency == "" {
		return nil
	}
	bills := account.Totals
	return &protocol.Savings{
		Since: account.Since, Currency: account.Currency, Bill: bills.Actual, PeakW: account.PeakW(site, s.now.Time),
		OverNoBattery: bills.NoBattery - bills.Actual, OverSelfConsumption: bills.SelfConsumption - bills.Actual,
	}
}

// latest returns a measured series' present value in its own unit, or NaN.
func (s *schedule) latest(name string) float64 {
	if !s.believes(name) {
		return math.NaN()
	}
	readings := s.history.meters[name]
	if readings != nil && !math.IsNaN(readings.Latest(s.now.Time)) {
		return readings.Latest(s.now.Time)
	}
	return s.dispatcher.Site().Unheard(name, s.history.AsOf(s.now.Time), s.now.Unix())
}

// latestW returns that value in watts, or nil.
func (s *schedule) latestW(name string) *float64 {
	watts := s.dispatcher.Site().Watts[name]
	if watts == 0 {
		return nil
	}
	return finite(watts * s.latest(name))
}

// loadSilent reports whether the load and solar readings give no present net load.
func (s *schedule) loadSilent() bool {
	load := s.history.meters[home.LoadSeries]
	return math.IsNaN(s.dispatcher.Site().Net(s.latest)) || load != nil && s.now.Sub(load.Heard()) > powerMaxAge
}

func (s *schedule) readNetLoad() {
	netW := math.NaN()
	site := s.dispatcher.Site()
	if site != nil && len(s.history.meters) > 0 {
		netW = site.Net(s.latest)
	}
	p := &s.plant
	if s.dispatcher.Site() != nil && s.fresh(&p.grid) && s.fresh(&p.battery) && (math.IsNaN(netW) || s.loadSilent()) {
		netW = p.grid.value + p.battery.value // the grid's rules must outlast a load sensor
	}
	netW = s.discountLag(netW)
	last := s.meter
	s.meter.netLoadW = netW
	s.meter.known = !math.IsNaN(netW)
	if !s.meter.known {
		s.meter.netLoadW = 0
	}
	s.unchecked = s.unchecked || s.meter != last
}

// discountLag keeps the net load from moving by as much as the command just did. A load that is derived
// from a late reading holds that change for a while, and to plan on it would make the power swing.
func (s *schedule) discountLag(netW float64) float64 {
	p := &s.plant
	site := s.dispatcher.Site()
	if site == nil || !s.meter.known || s.now.uptime >= p.lagUntil || !s.fresh(&p.grid) || !s.fresh(&p.battery) {
		return netW
	}
	grid := site.Within(s.site.Grid)
	margin := noiseShare * s.ratingW
	if p.grid.value > grid.ImportLimitW+margin || p.grid.value < -grid.ExportLimitW-margin {
		return netW // the meter itself shows a breach
	}
	return min(max(s.meter.netLoadW, netW-p.lagW), netW+p.lagW)
}

// notePowerChange starts the time in which a reading may not show a new fixed power yet.
func (s *schedule) notePowerChange(changeW float64) {
	p := &s.plant
	if s.followsLoad() || s.options.Shadow || math.Abs(changeW) <= noiseShare*s.ratingW {
		return
	}
	if s.now.uptime >= p.lagUntil {
		p.lagW = 0
	}
	p.lagW = max(p.lagW, math.Abs(changeW))
	p.lagUntil = s.now.uptime + lagTime
}

func (s *schedule) followsLoad() bool { return s.command.Steering.Mode == home.FollowLoad }

// drawnW returns the battery's power under the decision in force, for the next duration.
func (s *schedule) drawnW(duration time.Duration) float64 {
	return s.dispatcher.Drawn(s.record.PowerW, s.command.Steering, duration, s.measured())
}

// loadSurprised reports whether the net load has moved so that another mode or power may be better.
func (s *schedule) loadSurprised() bool {
	now := s.meter.netLoadW
	then := s.basis.State.NetLoadW
	moved := math.Abs(now - then)
	switch {
	case !s.meter.known || moved <= noiseShare*s.ratingW:
		return false
	case s.followsLoad():
		// Holding the grid at a cap, the battery must not turn round and trade.
		return s.command.Steering.GridTargetW != 0 && s.drawnW(time.Second)*s.record.PowerW < 0
	default:
		return moved > departureShare*s.ratingW || now*then < 0 || s.command.Planned && now-s.record.PowerW > s.dispatcher.Memory.Plan.ImportCapW
	}
}

// settle enters a decision that has ended in the account. The last one of a slot gets the slot's bills.
func (s *schedule) settle(last *protocol.Record, view series.View) {
	site := s.dispatcher.Site()
	drawnWs := s.meter.drawnWs
	s.meter.drawnWs = 0
	if site == nil || s.now.doubt != "" {
		return
	}
	held := max(view.Moment().Sub(last.Time), time.Second)
	batteryW := spec.Or(last.MeasuredPowerW, drawnWs/held.Seconds())
	socPercent := *cmp.Or(last.EndSocPercent, last.Inputs.SocPercent, &site.Battery.SocStartPercent)
	account := &s.dispatcher.Memory.Account
	if slot, ok := account.Enter(site, view, last.Time, series.Earliest(last.Until, view.Moment()), batteryW, spec.Or(last.GridPowerW, math.NaN()), socPercent); ok {
		last.Settlement = &slot
	}
}
