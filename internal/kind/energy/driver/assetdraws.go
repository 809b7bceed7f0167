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
