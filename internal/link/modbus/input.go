package modbus

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/runtime/message"
)

// The inputs from which a home's load follows.
const (
	loadInput    = "load"
	solarInput   = "solar"
	gridInput    = "grid_power"
	batteryInput = "battery_power"
)

// Input makes one of the controller's inputs from registers.
type Input struct {
	Add      []string `toml:"add"`
	Subtract []string `toml:"subtract"`
	// Unit is the sum's. Without one, a power is in watts.
	Unit string `toml:"unit"`
	// TrueWhen turns the sum into 1 if it is one of these, and 0 otherwise.
	TrueWhen []float64 `toml:"true_when"`
}

func (in Input) registers() []string { return slices.Concat(in.Add, in.Subtract) }

// input is an Input that the controller reads.
type input struct {
	Input
	name, topic string
	// conversion leads to unit, which is the controller's.
	conversion float64
	unit       string
	// parts are the inputs whose sum this one is, where the profile has no registers for it.
	parts []input
}

// SetUnits picks the inputs that the model reads, and converts them to its units from now on.
// Series holds the unit of each of the model's series.
func (all Devices) SetUnits(series map[string]string, assets map[string]mapping.Asset) error {
	deliverers := map[string]*Device{}
	for _, d := range all {
		if err := cmp.Or(d.checkAsset(assets), d.setUnits(series)); err != nil {
			return err
		}
		for _, in := range d.inputs {
			other := deliverers[in.topic]
			if other != nil {
				return spec.Invalid(d.connectionName(), "and %s both read %s: give one skip = [%q]", other.connectionName(), in.name, in.name)
			}
			deliverers[in.topic] = d
		}
	}
	return nil
}

func (d *Device) checkAsset(assets map[string]mapping.Asset) error {
	name := d.config.Asset
	asset, exists := assets[name]
	switch {
	case name == "":
	case !exists:
		names := cmp.Or(strings.Join(slices.Sorted(maps.Keys(assets)), ", "), "none")
		return spec.Invalid(d.key("asset"), "is %.40q, which the model does not have; its assets are %s", name, names)
	case d.modes != nil && !asset.Controlled:
		return spec.Invalid(d.key("asset"), "is %q, which the model only watches: add read_only = true", name)
	case d.modes != nil && (asset.Sort == message.BatteryAsset) != (d.modes[modeOn] == nil):
		return spec.Invalid(d.key("asset"), "is a %s, and the profile's writes are for another sort of device", asset.Sort)
	}
	return nil
}

func (d *Device) setUnits(series map[string]string) error {
	d.inputs = nil
	for _, name := range slices.Sorted(maps.Keys(d.profile.Inputs)) {
		in := input{Input: d.profile.Inputs[name], name: name}
		in.topic, in.unit = d.target(name, series)
		// A shipped profile offers more than some models read.
		usual := slices.Contains([]string{loadInput, solarInput, gridInput}, name)
		if slices.Contains(d.config.Skip, name) || in.topic == "" && usual {
			continue
		}
		if in.topic == "" {
			return d.profile.invalid("input."+name, "is not read by the model: check its name and the device's asset, or list it under skip")
		}
		if err := d.convert(&in); err != nil {
			return err
		}
		d.inputs = append(d.inputs, in)
	}
	d.deriveLoad(series)
	return nil
}

// target returns the controller's topic and unit for an input. The topic is empty if the model does not read it.
func (d *Device) target(name string, series map[string]string) (topic, unit string) {
	unit, isSeries := series[name]
	switch {
	case d.config.Asset != "" && name == batteryInput:
		name = d.config.Asset + "/power"
	case d.config.Asset != "":
		name = d.config.Asset + "/" + name
	case isSeries:
		return message.Input + name, unit
	}
	topic, unit = mapping.BuiltinInput(name)
	if unit == "" && !strings.HasSuffix(name, "/plugged") {
		return "", "" // it is not a number
	}
	return topic, unit
}

func (d *Device) convert(in *input) error {
	from := in.Unit
	_, isPower := mapping.Convert("W", in.unit)
	if from == "" && isPower {
		from = "W"
	}
	var ok bool
	in.conversion, ok = mapping.Convert(from, in.unit)
	if !ok {
		return d.profile.invalid("input."+in.name, "is in %.20q, and the model has it in %q", in.Unit, in.unit)
	}
	return nil
}

// deriveLoad adds the load as the sum of the grid's, the battery's and the solar power, unless the profile reads it.
// For a model without solar power, that leaves the net load, which is what such a model expects.
func (d *Device) deriveLoad(series map[string]string) {
	load := input{name: loadInput, topic: message.Input + loadInput, unit: series[loadInput]}
	var isPower bool
	load.conversion, isPower = mapping.Convert("W", load.unit)
	_, inProfile := d.profile.Inputs[loadInput]
	if !isPower || inProfile || d.config.Asset != "" || slices.Contains(d.config.Skip, loadInput) {
		return
	}
	needed := []string{gridInput, batteryInput}
	_, readsSolar := series[solarInput]
	if readsSolar {
		needed = append(needed, solarInput)
	}
	for _, in := range d.inputs {
		if slices.Contains(needed, in.name) {
			toWatts, _ := mapping.Convert(in.unit, "W")
			in.conversion *= toWatts
			load.parts = append(load.parts, in)
		}
	}
	if len(load.parts) == len(needed) {
		d.inputs = append(d.inputs, load)
	}
}

// readings holds registers by their names.
type readings map[string]reading

// readInputs reads the registers of a device's inputs.
func (s *session) readInputs(inputs []input) (readings, error) {
	all := readings{}
	for _, in := range inputs {
		for _, name := range in.registers() {
			read, err := s.register(name)
			if err != nil {
				return nil, err
			}
			if read.lack != "" && s.profile.Registers[name][0].Optional {
				read.value = 0
			}
			all[name] = read
		}
	}
	return all, nil
}

// value returns the input in the controller's unit, or NaN.
func (in input) value(all readings) float64 {
	var sum float64
	for _, part := range in.parts {
		sum += part.value(all)
	}
	for _, name := range in.Add {
		sum += all[name].value
	}
	for _, name := range in.Subtract {
		sum -= all[name].value
	}
	switch {
	case math.IsNaN(sum):
		return sum
	case slices.Contains(in.TrueWhen, sum):
		return 1
	case in.TrueWhen != nil:
		return 0
	case in.name == solarInput:
		sum = max(sum, 0) // where it is a difference, losses make it negative at night
	}
	return sum * in.conversion
}

// lack says which register keeps the input from having a value, or is empty.
func (in input) lack(all readings) string {
	for _, name := range in.registers() {
		if math.IsNaN(all[name].value) {
			return in.name + " has no value, since the register " + name + " has none: " + all[name].lack
		}
	}
	return ""
}

func (in input) message(value float64) message.Message {
	text := "null"
	if !math.IsNaN(value) {
		text = mapping.FormatNumber(value)
	}
	return message.Message{Topic: in.topic, Payload: []byte(text)}
}
