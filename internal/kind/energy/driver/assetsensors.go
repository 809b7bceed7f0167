package driver

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/input"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// Cars and thermometers report seldom.
	slowMaxAge = time.Hour
	// A car that is said to be away is not planned, so that reading must be fresher than its opposite.
	awayMaxAge, pluggedMaxAge = 15 * time.Minute, 24 * time.Hour
	// An asset's power reading may be up to absurdAssetPower times its rating.
	absurdAssetPower = 3
)

// assetSensors is what an asset reports.
type assetSensors struct {
	power       gauge
	temperature reading
	plugged     plugSensor
}

// handleAsset subscribes to an asset's topics.
func (d *Driver) handleAsset(a *drivenAsset) {
	handlers := map[message.AssetTopic]func(*drivenAsset, message.Message) error{
		message.AssetPower: d.receiveAssetPower, message.AssetLimit: d.receiveAssetLimit, message.AssetOverride: d.receiveAssetOverride,
		message.AssetNeed: d.receiveNeed, message.AssetChargeNow: d.receiveChargeNow, message.AssetPlugged: d.receivePlugged,
		message.AssetSoc: func(a *drivenAsset, m message.Message) error {
			if a.info.Battery != nil {
				return d.receiveCharge(&a.chargeSensor, m)
			}
			return d.receiveLevel(&a.soc, m, input.Range{Min: -socSlack, Max: 100 + socSlack})
		},
		message.AssetTemperature: func(a *drivenAsset, m message.Message) error {
			// A failed probe reads 0, or far outside this range.
			return d.receiveLevel(&a.temperature, m, input.Range{Min: 1, Max: 100})
		},
	}
	for _, topic := range slices.Concat([]message.AssetTopic{message.AssetPower, message.AssetLimit, message.AssetOverride}, a.info.Topics) {
		d.host.Handle(topic.Of(a.info.Name), func(m message.Message) error { return handlers[topic](a, m) })
	}
}

// parseReading returns a bare number within a range. One that is missing or outside it is not known.
func parseReading(payload []byte, possible input.Range) (value float64, known bool, err error) {
	value, err = input.ParseNumber(payload)
	switch {
	case errors.Is(err, input.ErrNoValue):
		return 0, false, nil
	case err != nil:
		return 0, false, err
	case !possible.Holds(value):
		return 0, false, possible.Refuse(value)
	}
	return value, true, nil
}

func (d *Driver) receiveAssetPower(a *drivenAsset, m message.Message) error {
	const standbyW = 100
	watts, known, err := parseReading(m.Payload, input.Range{Min: -absurdAssetPower * a.info.MaxW, Max: absurdAssetPower * max(a.info.MaxW, a.info.OutW)})
	if known && m.Retained {
		return input.ErrUnknownAge
	}
	if known && a.info.OutW == 0 && watts < -standbyW {
		known = false
		err = fmt.Errorf("%v has the wrong sign: the power of a %s is positive", watts, a.info.Sort)
	}
	d.readGauge(&a.power, watts, known)
	return err
}

func (d *Driver) receiveLevel(level *reading, m message.Message, possible input.Range) error {
	value, known, err := parseReading(m.Payload, possible)
	d.readState(level, reading{value: value, known: known, retained: m.Retained})
	return err
}

func (d *Driver) receivePlugged(a *drivenAsset, m message.Message) error {
	on, err := input.ParseSwitch(m.Payload)
	d.readPlug(a, on, reading{known: err == nil, retained: m.Retained})
	if errors.Is(err, input.ErrNoValue) {
		return nil
	}
	return err
}

// readState takes a reading of something that changes slowly. A live one at hand is better than a retained one.
func (d *Driver) readState(state *reading, next reading) {
	if next.retained && state.known && !state.retained && !d.sensors.gatewayOnline {
		return
	}
	d.reckon()
	next.at = d.now.Uptime
	*state = next
}

// forgetAssetReadings is for when changes may have gone unheard.
func (d *Driver) forgetAssetReadings() {
	for _, a := range d.assets {
		a.power.advance(d.now.Uptime, d.sensors.gatewayOnline)
		a.soc = reading{}
		a.assetSensors = assetSensors{power: gauge{reached: a.power.reached, sum: a.power.sum, seconds: a.power.seconds}}
	}
}

// assetReadings returns those that can be used.
func (d *Driver) assetReadings(a *drivenAsset) (readings message.AssetMeasured) {
	usable := func(r reading, maxAge time.Duration) *float64 {
		if !d.usable(r, maxAge) {
			return nil
		}
		return new(r.value)
	}
	readings.PowerW = usable(a.power.reading, powerMaxAge)
	readings.TemperatureC = usable(a.temperature, slowMaxAge)
	socMaxAge := slowMaxAge
	if a.info.OutW > 0 {
		socMaxAge = d.options.SocMaxAge
	}
	if a.charge.Fault == "" {
		readings.SocPercent = usable(a.soc, socMaxAge)
	}
	plugged := a.plugged.value == 1
	maxAge := awayMaxAge
	if plugged {
		maxAge = pluggedMaxAge
	}
	if d.usable(a.plugged.reading, maxAge) && a.memory.PlugDoubted.IsZero() {
		readings.Plugged = &plugged
	}
	return readings
}

// presentW returns what an asset adds to the import now, and whether a reading shows that. Otherwise it is the command's power.
func (d *Driver) presentW(a *drivenAsset) (powerW float64, measured bool) {
	switch {
	case a.info.Curtails && !d.simulated:
		if !d.current(d.sensors.solar) || !a.info.Controlled {
			return 0, false
		}
		site := d.dispatcher.Site()
		return max(0, d.potentialSolarW()-d.sensors.solar.value) * site.SolarShare(a.info) / site.CurtailableShare(), true
	case d.current(a.power.reading):
		return a.info.Reported(a.power.value), true
	case !a.info.Controlled || d.options.Shadow:
		return 0, false
	case d.loadRulesOut(a, a.command.PowerW):
		return 0, true
	}
	return a.command.PowerW, false
}

// loadRulesOut reports whether the site's whole load is less than a power of the asset.
func (d *Driver) loadRulesOut(a *drivenAsset, powerW float64) bool {
	return a.info.InLoad && d.current(d.sensors.load) && d.sensors.load.value < (1-departureShare)*powerW
}
