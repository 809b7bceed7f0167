package driver

import (
	"cmp"
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// meter is what a driver follows of a battery behind a meter.
type meter struct {
	// netLoadW is from the latest readings, if it is known.
	netLoadW float64
	known    bool
	// baseW is the net load without the site's assets, and throughW what the inverter passes besides the battery's power.
	baseW, throughW float64
	// drawnWs is the energy that the battery should have given under the decision in force.
	drawnWs float64
}

func (d *Driver) savings() *protocol.Savings {
	site := d.dispatcher.Site()
	account := &d.dispatcher.Memory.Account
	if site == nil || account.Currency == "" {
		return nil
	}
	bills := account.Totals
	return &protocol.Savings{
		Since: account.Since, Currency: account.Currency, Bill: bills.Actual, PeakW: account.PeakW(site, d.now.Time),
		OverNoBattery: bills.NoBattery - bills.Actual, OverSelfConsumption: bills.SelfConsumption - bills.Actual,
	}
}

// latest returns a measured series' present value in its own unit, or NaN.
func (d *Driver) latest(name string) float64 {
	if !d.believes(name) {
		return math.NaN()
	}
	readings := d.history.Meter(name)
	if readings != nil && !math.IsNaN(readings.Latest(d.now.Time)) {
		return readings.Latest(d.now.Time)
	}
	return d.dispatcher.Site().MissingValue(name, d.history.AsOf(d.now.Time), d.now.Unix())
}

// latestW returns that value in watts, or nil.
func (d *Driver) latestW(name string) *float64 {
	watts := d.dispatcher.Site().Watts[name]
	if watts == 0 {
		return nil
	}
	return finite(watts * d.latest(name))
}

// loadSilent reports whether the load and solar readings give no present net load.
func (d *Driver) loadSilent() bool {
	load := d.history.Meter(home.LoadSeries)
	return math.IsNaN(d.dispatcher.Site().Net(d.latest)) || load != nil && d.now.Sub(load.Heard()) > powerMaxAge
}

func (d *Driver) readNetLoad() {
	netW := math.NaN()
	site := d.dispatcher.Site()
	if site != nil && d.history.Metered() {
		netW = site.Net(d.latest)
	}
	p := &d.sensors
	if d.dispatcher.Site() != nil && d.fresh(&p.grid) && !math.IsNaN(d.batteryW()) && (math.IsNaN(netW) || d.loadSilent()) {
		// The grid's rules must outlast a load sensor.
		netW = d.withoutAssets(p.grid.value+d.batteryW(), d.meter.baseW, func(*asset.Info) bool { return true })
	}
	last := d.meter
	d.setNetLoad(d.discountLag(netW))
	d.unchecked = d.unchecked || d.meter != last
}

// setNetLoad takes the net load without the site's assets, or NaN.
func (d *Driver) setNetLoad(baseW float64) {
	d.meter.known = !math.IsNaN(baseW)
	if !d.meter.known {
		baseW = 0
	}
	d.addAssets(baseW)
}

// batteryW returns the battery's measured power, or NaN.
func (d *Driver) batteryW() float64 {
	switch {
	case d.dispatcher.Battery().Absent:
		return 0
	case d.fresh(&d.sensors.battery):
		return d.sensors.battery.value
	}
	return math.NaN()
}

// discountLag keeps the net load from moving by as much as the command just did. A load that is derived
// from a late reading holds that change for a while, and to plan on it would make the power swing.
func (d *Driver) discountLag(netW float64) float64 {
	p := &d.sensors
	site := d.dispatcher.Site()
	if site == nil || !d.meter.known || d.now.Uptime >= p.lagUntil || !d.fresh(&p.grid) || !d.fresh(&p.battery) {
		return netW
	}
	grid := site.Within(d.site.Grid)
	margin := noiseShare * d.ratingW
	if p.grid.value > grid.ImportLimitW+margin || p.grid.value < -grid.ExportLimitW-margin {
		return netW // the meter itself shows a breach
	}
	return min(max(d.meter.baseW, netW-p.lagW), netW+p.lagW)
}

// notePowerChange starts the time in which a reading may not show a new fixed power yet.
func (d *Driver) notePowerChange(changeW float64) {
	p := &d.sensors
	if d.followsLoad() || d.options.Shadow || math.Abs(changeW) <= noiseShare*d.ratingW {
		return
	}
	if d.now.Uptime >= p.lagUntil {
		p.lagW = 0
	}
	p.lagW = max(p.lagW, math.Abs(changeW))
	p.lagUntil = d.now.Uptime + lagTime
}

func (d *Driver) followsLoad() bool { return d.command.Steering.Mode == home.FollowLoad }

// drawnW returns the battery's power under the decision in force, for the next duration.
func (d *Driver) drawnW(duration time.Duration) float64 {
	return d.dispatcher.Drawn(d.record.PowerW, d.command.Steering, duration, d.measured())
}

// loadSurprised reports whether the net load has moved so that another mode or power may be better.
func (d *Driver) loadSurprised() bool {
	now := d.meter.netLoadW
	then := d.basis.State.NetLoadW
	moved := math.Abs(now - then)
	switch {
	case !d.meter.known || moved <= noiseShare*d.ratingW:
		return false
	case d.followsLoad():
		// Holding the grid at a cap, the battery must not turn round and trade.
		return d.command.Steering.GridTargetW != 0 && d.drawnW(time.Second)*d.record.PowerW < 0
	default:
		return moved > departureShare*d.ratingW || now*then < 0 || d.command.Planned && now-d.record.PowerW > d.dispatcher.Memory.Plan.ImportCapW
	}
}

// settle enters a decision that has ended in the account. The last one of a slot gets the slot's bills.
func (d *Driver) settle(last *protocol.Record, view series.View) {
	site := d.dispatcher.Site()
	drawnWs := d.meter.drawnWs
	d.meter.drawnWs = 0
	held := max(view.Moment().Sub(last.Time), time.Second)
	assets := d.closeAssets(last, held)
	if site == nil || d.now.Doubt != "" {
		return
	}
	batteryW := spec.Or(last.MeasuredPowerW, drawnWs/held.Seconds())
	socPercent := *cmp.Or(last.EndSocPercent, last.Inputs.SocPercent, &site.Battery.SocStartPercent)
	account := &d.dispatcher.Memory.Account
	slot, ok := account.Add(site, view, last.Time, series.Earliest(last.Until, view.Moment()), batteryW, spec.Or(last.GridPowerW, math.NaN()), socPercent, assets...)
	if ok {
		last.Settlement = &slot
	}
}
