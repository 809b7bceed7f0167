package mapping

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// Asset is what a mapping needs to know of one of the model's assets.
type Asset struct {
	// Sort is message.CarAsset or one of its like.
	Sort       string
	Controlled bool
	MaxPowerW  float64
}

// assetInput is an input that is named ASSET/KEY. One without a unit is not a number.
type assetInput struct {
	topic message.AssetTopic
	unit  string
	// sorts are those of the assets that have it, or nil for all.
	sorts []string
}

const pluggedKey = "plugged"

var assetInputs = map[string]assetInput{
	"power":       {message.AssetPower, "W", nil},
	"limit_w":     {message.AssetLimit, "W", nil},
	"override":    {message.AssetOverride, "", nil},
	"soc":         {message.AssetSoc, "%", []string{message.CarAsset, message.BatteryAsset}},
	"temperature": {message.AssetTemperature, "°C", []string{message.TankAsset}},
	pluggedKey:    {message.AssetPlugged, "", []string{message.CarAsset}},
	"need":        {message.AssetNeed, "", []string{message.CarAsset}},
	"charge_now":  {message.AssetChargeNow, "", []string{message.CarAsset}},
}

// findBuiltin returns the input of that name, which has no topic if the name can only be a series'.
func findBuiltin(name string) builtinInput {
	asset, key, _ := strings.Cut(name, "/")
	found, isAssets := assetInputs[key]
	if isAssets {
		return builtinInput{found.topic.Of(asset), found.unit}
	}
	return builtinInputs[name]
}

// SetAssets checks that the model commands each asset that has an output. Call it before SetUnits.
func (m *Mapping) SetAssets(assets map[string]Asset) error {
	m.assets = assets
	for _, o := range m.outputs {
		asset, exists := assets[o.Asset]
		switch {
		case o.Asset == "":
		case !exists:
			names := cmp.Or(strings.Join(slices.Sorted(maps.Keys(assets)), ", "), "none")
			return spec.Invalid(o.key+".asset", "is %.40q, which the model does not have; its assets are %s", o.Asset, names)
		case o.Name != message.Setpoint:
		case !asset.Controlled:
			return spec.Invalid(o.key+".asset", "is %q, which the model only watches", o.Asset)
		case asset.Sort != message.BatteryAsset && (o.uses("charge_w") || o.uses("discharge_w")):
			return spec.Invalid(o.key+".payload", "has a battery's field, and %q is not one: use ${power_w}", o.Asset)
		default:
			if err := o.checkModes(asset.modes()); err != nil {
				return err
			}
		}
	}
	return nil
}

// addAssetUnits adds the unit of each input that the assets have.
func (m *Mapping) addAssetUnits(units map[string]string) {
	for name, asset := range m.assets {
		for key, in := range assetInputs {
			if in.sorts == nil || slices.Contains(in.sorts, asset.Sort) {
				units[name+"/"+key] = in.unit
			}
		}
	}
}

// A car or a tank is on while it is to draw power, and solar panels while they have a limit below their rating.
const modeOn, modeOff = "on", "off"

func (a Asset) modes() []string {
	if a.Sort == message.BatteryAsset {
		return []string{message.Hold, message.Charge, message.Discharge}
	}
	return []string{modeOn, modeOff}
}

// assetFields are those of setpointFields that an asset's setpoint has.
var assetFields = []string{"charge_w", "current_a", "decision_id", "discharge_w", "mode", "power_w", "reason", "source", "valid_seconds", "valid_until"}

// newAssetCommand reads an asset's setpoint.
func newAssetCommand(asset Asset, payload []byte, now time.Time) command {
	var setpoint message.AssetSetpointPayload
	_ = json.Unmarshal(payload, &setpoint) // the controller wrote it
	c := command{raw: gjson.ParseBytes(payload), now: now, powerW: wholeWatts(setpoint.PowerW), mode: modeOff}
	c.setpoint.ValidUntil = setpoint.ValidUntil
	c.setpoint.Release = setpoint.Release
	switch {
	case setpoint.Sort == message.BatteryAsset:
		c.mode = fixedMode(c.powerW)
	case setpoint.Sort == message.SolarAsset && setpoint.PowerW < asset.MaxPowerW, setpoint.On:
		c.mode = modeOn
	}
	return c
}

// currentA returns a charger's current in whole amps.
func currentA(o *output, c command) string {
	const (
		usualVolts = 230
		// A charger that is sold as 11 or 22 kW takes 16 or 32 A, which is slightly more.
		roundingA = 0.15
	)
	amps := math.Abs(c.powerW) / (spec.Or(o.Volts, usualVolts) * float64(o.Phases))
	return FormatNumber(math.Floor(amps + roundingA))
}

// readPlugged turns a charger's status into whether the car is plugged in.
func (i *input) readPlugged(text string) string {
	isAmong := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, unquote(text)) })
	}
	switch {
	case isAmong(i.Unplugged...):
		return "false"
	case isAmong("", noValue, "none", "unavailable", "unknown"):
		return noValue
	}
	return "true"
}
