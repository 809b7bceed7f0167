package driver

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/asset"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/kind/energy/plausible"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A car may take a minute to follow a new setpoint.
	assetDepartureTime = 90 * time.Second
	// After so long without a controller, another car may have been plugged in.
	longestAbsence = 2 * time.Hour
	// A power cut may lose the count of what a car took in unsavedTime, which it then gets twice.
	unsavedTime = 10 * time.Minute
)

// AssetMemory is what survives a restart of one asset.
type AssetMemory struct {
	asset.Memory
	// Seen is when it was last observed.
	Seen time.Time `json:"seen,omitzero"`
	// LeadKWh is how much fuller it would be without a controller, which its savings are counted against.
	LeadKWh float64 `json:"lead_kwh,omitzero"`
	// PlugDoubted is when a car's power proved its plug's sensor wrong, or zero.
	PlugDoubted time.Time `json:"plug_doubted,omitzero"`
	// Charge is the check of a further battery's state of charge.
	Charge plausible.Charge `json:"charge,omitzero"`
}

// drivenAsset is what a driver follows of one asset.
type drivenAsset struct {
	asset.Asset
	info   *asset.Info
	memory AssetMemory
	assetSensors
	// chargeSensor is a further battery's. Of a car's, only the reading is used.
	chargeSensor
	// state is as last observed, and decided as it was when the command in force was logged.
	state, decided asset.State
	command        AssetCommand
	// addedWs is the energy that it has added to the import under that command.
	addedWs float64
	// savedKWh is the energy that it had taken when a write was last asked for.
	savedKWh float64
	// departingSince is the uptime from which its power has been far from the command.
	departingSince *time.Duration
	// followed says that a reading has shown the command's power, so that a departure is no longer a slow response.
	followed  bool
	recent    recentRange
	draws     drawMeter
	largest   largestDraw
	published []float64
}

// setAssets takes up a model's assets. One that the last model had too keeps its readings and its memory.
func (d *Driver) setAssets() {
	site := d.dispatcher.Site()
	before := d.assets
	d.assets = nil
	d.whole = site != nil && site.IsWhole()
	if !d.whole {
		return
	}
	for _, a := range site.Assets {
		driven := &drivenAsset{}
		for _, old := range before {
			if old.info.Name == a.Info().Name && old.info.Sort == a.Info().Sort {
				driven = old
			}
		}
		driven.Asset = a
		driven.info = a.Info()
		d.assets = append(d.assets, driven)
		d.handleAsset(driven)
	}
}

// AssetMemories returns each asset's memory by name, or nil for a lone battery.
func (d *Driver) AssetMemories() map[string]AssetMemory {
	if len(d.assets) == 0 {
		return nil
	}
	memories := map[string]AssetMemory{}
	for _, a := range d.assets {
		memory := a.memory
		memory.Charge = a.charge
		memories[a.info.Name] = memory
	}
	return memories
}

// RestoreAssets takes back what AssetMemories returned.
func (d *Driver) RestoreAssets(memories map[string]AssetMemory) {
	for _, a := range d.assets {
		a.memory = memories[a.info.Name]
		a.restore(a.memory.Charge)
	}
}

// reckonAssets counts the energy that each asset has taken in the time that has elapsed.
func (d *Driver) reckonAssets(elapsed time.Duration) {
	for _, a := range d.assets {
		powerW, _ := d.presentW(a)
		a.addedWs += powerW * elapsed.Seconds()
		if a.info.Sort == message.CarAsset && a.info.Controlled && !d.options.Shadow && d.loadRulesOut(a, powerW) {
			powerW = min(powerW, a.command.PowerW) // a frozen reading must not meet the need
		}
		a.memory.TakenKWh += powerW / 1000 * elapsed.Hours()
		if a.info.Battery != nil {
			d.reckonBattery(a, elapsed)
		}
		if a.info.DrawSeries != "" && !d.simulated {
			d.reckonUnseen(a, powerW, elapsed)
		}
	}
}

// observeAssets brings each asset's state up to date.
func (d *Driver) observeAssets() {
	if !d.simulated && d.whole {
		d.restateReadings()
	}
	for _, a := range d.assets {
		state := d.observe(a)
		settings := d.asked.Assets[a.info.Name]
		if d.now.Doubt != "" || settings.LimitUntil.IsZero() || d.now.Before(settings.LimitUntil) {
			state.LimitW = settings.LimitW
		}
		override := d.assetOverride(a)
		if override != nil {
			state.OverrideW = new(a.info.Reported(override.PowerW))
		}
		state.LastW = a.command.PowerW
		if d.record == nil && a.memory.On {
			state.LastW = a.info.MaxW // from before the restart
		}
		held := a.memory.Switched.Add(a.info.SwitchTime)
		if d.now.Doubt == "" && d.now.Before(held) && !d.now.Before(a.memory.Switched) {
			state.HeldUntil = held.Unix()
		}
		state.ActualW = d.actualW(a, state)
		offered := a.info.Controlled && !a.info.Curtails && !d.options.Shadow && state.LastW > 0
		state.Declines = offered && d.current(a.power.reading) && spec.Or(state.ActualW, state.LastW) < state.LastW
		state.Standby = d.standby(a, state)
		state.MeasuredW = d.measuredW(a)
		a.state = state
		if state.Leave != 0 && math.Abs(a.memory.TakenKWh-a.savedKWh) > a.info.MaxW/1000*unsavedTime.Hours() {
			a.savedKWh = a.memory.TakenKWh
			d.host.SaveSoon()
		}
		if !d.simulated {
			d.measureDraws(a)
		}
	}
}

func (d *Driver) observe(a *drivenAsset) asset.State {
	if d.now.Doubt != "" {
		return asset.State{Fault: d.now.Doubt}
	}
	memory := &a.memory
	if !memory.Seen.IsZero() && d.now.Sub(memory.Seen).Abs() > longestAbsence {
		*memory = AssetMemory{}
	}
	memory.Seen = d.now.Truncate(time.Second)
	memory.Exact = d.simulated
	d.checkPlug(a)
	settings := d.asked.Assets[a.info.Name]
	orders := settings.Orders
	state := a.Observe(d.now.Truncate(time.Second), d.assetReadings(a), &settings.Orders, &memory.Memory)
	if settings.Orders != orders {
		d.setAssetSettings(a, settings)
	}
	if a.info.Battery != nil {
		d.checkBattery(a, &state)
	}
	if a.info.DrawSeries != "" && d.history.Meter(a.info.DrawSeries) == nil {
		// A flow meter's latest reading says nothing of the rest of the slot, so only a listed value counts.
		var draw [1]float64
		now := d.now.Truncate(time.Second)
		view := d.history.AsOf(now)
		state.DrawKnown = view.Read(draw[:], a.info.DrawSeries, []int64{now.Unix(), d.dispatcher.slotEnd(view.Moment()).Unix()}) == 0
		if state.DrawKnown {
			state.DrawW = max(0, draw[0]*a.info.DrawWatts)
		}
	}
	return state
}

// actualW returns the power of an asset that does not follow its setpoint, or is not meant to. Otherwise it returns nil.
func (d *Driver) actualW(a *drivenAsset, state asset.State) *float64 {
	powerW, measured := d.presentW(a)
	if !a.info.Controlled || d.options.Shadow {
		return &powerW
	}
	if a.command.StandbyW > 0 && d.drawing(a) {
		a.departingSince = nil
		a.followed = false
		return &powerW // it takes what it is offered
	}
	state.ActualW = nil
	expectedW := addedW(d.dispatcher.Site(), a.info, state, a.command, d.potentialSolarW())
	if !measured || d.simulated || d.record == nil || math.Abs(powerW-expectedW) <= departureShare*a.info.MaxW {
		a.departingSince = nil
		a.followed = measured && !a.info.Curtails
		return nil
	}
	if a.departingSince == nil {
		a.departingSince = new(d.now.Uptime)
	}
	if !a.followed && d.now.Uptime-*a.departingSince < assetDepartureTime {
		return nil
	}
	return &powerW
}

// measuredW returns what its own meter or the load shows of an asset's power, if the solar limit has to go by that. Otherwise it returns nil.
func (d *Driver) measuredW(a *drivenAsset) *float64 {
	site := d.dispatcher.Site()
	if d.simulated || a.info.Curtails || site.CurtailableShare() == 0 || math.IsInf(site.Within(d.site.Grid).ExportLimitW, 1) {
		return nil
	}
	powerW, measured := d.presentW(a)
	if measured || a.info.InLoad && d.current(d.sensors.load) {
		return &powerW
	}
	return nil
}

// siteInputs returns what a decision needs to know of a whole site, or nil for a lone battery.
func (d *Driver) siteInputs() *siteInputs {
	if !d.whole {
		return nil
	}
	in := &siteInputs{Halt: d.now.Doubt, Grid: d.site.Grid, Assets: make([]asset.State, len(d.assets))}
	for i, a := range d.assets {
		in.Assets[i] = a.state
	}
	if d.meter.known {
		in.NetLoadW = new(d.meter.baseW)
	}
	if !d.simulated {
		in.SolarW = d.latestW(home.SolarSeries)
	}
	if d.sensors.alarm == alarmDeparture {
		in.BatteryW = new(d.sensors.battery.value)
	}
	return in
}

// addAssets makes the net load that of the whole site, given baseW without the assets.
func (d *Driver) addAssets(baseW float64) {
	d.meter.baseW = baseW
	d.meter.netLoadW = baseW
	if !d.whole {
		return
	}
	solarW := d.potentialSolarW()
	d.meter.throughW = solarW
	for _, a := range d.assets {
		powerW := addedW(d.dispatcher.Site(), a.info, a.state, a.command, solarW)
		if d.meter.known {
			d.meter.netLoadW += powerW
		}
		if a.info.BehindInverter {
			d.meter.throughW -= powerW
		}
	}
}
