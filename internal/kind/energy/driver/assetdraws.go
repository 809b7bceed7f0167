package driver

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
)

// drawMeter works out what is drawn from a store in each slot, from its level and the energy that went in.
type drawMeter struct {
	since              time.Time
	levelKWh, takenKWh float64
}

// measureDraws adds the slot that has just ended to the series of draws, unless something else supplies that.
func (d *Driver) measureDraws(a *drivenAsset) {
	name := a.info.DrawSeries
	if name == "" {
		return
	}
	_, measured := d.presentW(a)
	if a.state.Fault != "" || !measured && (d.options.Shadow || a.command.Source == FromFallback) {
		a.draws = drawMeter{}
		return
	}
	step := d.dispatcher.step
	now := d.now.In(d.history.Problem.Shared().Zone())
	slot := series.SlotStart(a.draws.since, step)
	if !a.draws.since.IsZero() && series.SlotStart(now, step).Equal(slot) {
		return
	}
	elapsed := now.Sub(a.draws.since)
	point := series.Point{Start: slot.Unix(), End: slot.Add(step).Unix()}
	if elapsed > step/2 && elapsed < 2*step && len(d.history.Series(name).Between(point.Start, point.End)) == 0 {
		powerW := 1000 * (a.memory.TakenKWh - a.draws.takenKWh) / elapsed.Hours()
		undrawnKWh := a.Advance(asset.State{LevelKWh: a.draws.levelKWh}, powerW, elapsed)
		point.Value = 1000 * (undrawnKWh - a.state.LevelKWh) / elapsed.Hours() / a.info.DrawWatts
		d.history.Put(name, point)
	}
	a.draws = drawMeter{since: now, levelKWh: a.state.LevelKWh, takenKWh: a.memory.TakenKWh}
}

// largestDraw is the most that has been drawn from a store around the present time of day, as found in a Unix hour.
type largestDraw struct {
	watts float64
	hour  int64
}

// reckonUnseen counts the heat that a store would have lost to its largest draws, while it took powerW and its reading stood still.
func (d *Driver) reckonUnseen(a *drivenAsset, powerW float64, elapsed time.Duration) {
	hour := d.now.Unix() / 3600
	if hour != a.largest.hour && d.now.Doubt == "" {
		a.largest = largestDraw{watts: d.largestDrawW(a.info), hour: hour}
	}
	worst := asset.State{LevelKWh: a.state.LevelKWh, DrawW: a.largest.watts}
	gauge := &a.memory.Gauge
	gauge.UnseenKWh = max(0, gauge.UnseenKWh+worst.LevelKWh-a.Advance(worst, powerW, elapsed))
}

// largestDrawW looks at this hour and those next to it, in the last four weeks. Until it has a week of them, a day's draws may come in three hours.
func (d *Driver) largestDrawW(info *asset.Info) float64 {
	const days, leastDays, hour, burst = 28, 7, 3600, 24 / 3
	draws := d.history.Series(info.DrawSeries)
	largestW := info.UsualDrawW
	known := 0
	for day := range int64(days) {
		start := (d.now.Unix()/hour - 24*(day+1)) * hour
		points := draws.Between(start-hour, start+2*hour)
		known += min(1, len(points))
		for _, p := range points {
			largestW = max(largestW, p.Value*info.DrawWatts)
		}
	}
	if known < leastDays {
		return max(largestW, burst*info.UsualDrawW)
	}
	return largestW
}
