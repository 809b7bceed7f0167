package mapping

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// Output copies one of the controller's messages to a broker's topic.
type Output struct {
	Name string `toml:"name"`
	// Asset names the asset whose setpoint or plan it is. Without one it is the first battery's.
	Asset string `toml:"asset"`
	Topic string `toml:"topic"`
	// Payload is a template. Without one the message goes as it is.
	Payload string `toml:"payload"`

	// The rest is for a setpoint.
	Scale *float64          `toml:"scale"`
	Sign  *float64          `toml:"sign"`
	Modes map[string]string `toml:"modes"`
	// Phases and Volts turn a charger's power into a current.
	Phases int      `toml:"phases"`
	Volts  *float64 `toml:"volts"`
	// ReleasePayload hands control back to the inverter.
	ReleasePayload *string `toml:"release_payload"`
	// RepeatSeconds is how long an unchanged payload is not sent again.
	RepeatSeconds int `toml:"repeat_seconds"`
}

// gridSetpoint is the field that needs measurements.
const gridSetpoint = "grid_setpoint_w"

var (
	modes         = []string{message.FollowLoad, message.Hold, message.Charge, message.Discharge}
	errUnmeasured = errors.New("it needs a grid_power and a battery_power, or else a load, of the last two minutes")
)

// output is a checked Output, with what it last sent.
type output struct {
	Output
	// key is the output's place in the file, and source the controller's topic.
	key, source string
	factor      float64
	// paths holds the compiled path of each field, where the message is not a setpoint.
	paths map[string]string
	// fields names the fields in the payload's template.
	fields []string

	last   string
	sentAt time.Time
	// commandedAt is the time of the last setpoint. It is zero while none is in force.
	commandedAt time.Time
	// failure is why the last setpoint could not be given.
	failure error
}

func newOutput(key string, out Output, topic topicResolver) (o *output, err error) {
	o = &output{Output: out, key: key, paths: map[string]string{}}
	o.Name = cmp.Or(o.Name, message.Setpoint)
	if err := spec.OneOf(key+".name", &o.Name, message.Setpoint, message.Plan, message.Bid, message.Offer, message.Status, message.Decision); err != nil {
		return nil, err
	}
	o.source = o.Name
	if o.Asset != "" {
		o.source += "/" + o.Asset
	}
	o.Topic, err = topic(key+".topic", out.Topic)
	if err != nil {
		return nil, err
	}
	o.factor, err = ParseFactor(key, out.Scale, out.Sign)
	if err != nil {
		return nil, err
	}
	_, err = expand(o.Payload, o.checkField)
	if err := cmp.Or(err, checkPlaceholders(o.Payload)); err != nil {
		return nil, spec.Invalid(key+".payload", "%v", err)
	}
	return o, o.validate(key)
}

func (o *output) checkField(name string) (_ string, err error) {
	o.fields = append(o.fields, name)
	switch {
	case o.Name != message.Setpoint:
		o.paths[name], err = CompilePath(name)
	case o.Asset != "" && !slices.Contains(assetFields, name):
		err = fmt.Errorf("has ${%.40s}, which an asset's setpoint lacks; the nearest is ${%s}", name, spec.Nearest(name, assetFields))
	case name == "current_a" && o.Phases == 0:
		err = errors.New("has ${current_a}, which needs the charger's phases, 1 or 3")
	case setpointFields[name] == nil:
		err = fmt.Errorf("has ${%.40s}, which a setpoint lacks; the nearest is ${%s}", name, spec.Nearest(name, slices.Sorted(maps.Keys(setpointFields))))
	case name == gridSetpoint && o.ReleasePayload == nil:
		err = fmt.Errorf("has ${%s}, which needs a release_payload for when nothing is measured", name)
	}
	return "", err
}

func (o *output) checkModes(modes []string) error {
	for _, mode := range slices.Sorted(maps.Keys(o.Modes)) {
		if !slices.Contains(modes, mode) {
			return spec.Invalid(o.key+".modes."+mode, "is no mode; the nearest is %s", spec.Nearest(mode, modes))
		}
	}
	return nil
}

func (o *output) validate(key string) error {
	if o.Asset == "" {
		if err := o.checkModes(modes); err != nil {
			return err
		}
	}
	switch {
	case o.Asset != "" && o.Name != message.Setpoint && o.Name != message.Plan:
		return spec.Invalid(key+".name", "must be setpoint or plan, since the output is an asset's")
	case (o.Phases != 0 || o.Volts != nil) && (o.Asset == "" || !o.uses("current_a")):
		return spec.Invalid(key, "has phases or volts, which are only for ${current_a} in an asset's payload")
	case o.Name != message.Setpoint && (o.factor != 1 || o.Modes != nil || o.ReleasePayload != nil || o.RepeatSeconds != 0):
		return spec.Invalid(key, "is for the %s, so it takes only a topic and a payload", o.Name)
	case o.Payload == "" && (o.factor != 1 || o.Modes != nil):
		return spec.Invalid(key+".payload", `is missing: scale, sign and modes apply to its fields, such as "${power_w}"`)
	case o.Name == message.Setpoint && o.ReleasePayload == nil && !o.expires():
		return spec.Invalid(key, "would leave its last command in force for good if the controller stopped: give a release_payload, or put ${valid_until} or ${valid_seconds} in its payload")
	case strings.Contains(spec.Or(o.ReleasePayload, ""), "${"):
		return spec.Invalid(key+".release_payload", "is sent as it is, so it can have no ${field}")
	}
	return cmp.Or(
		spec.Within(key+".repeat_seconds", o.RepeatSeconds, 0, 3600),
		spec.Within(key+".phases", cmp.Or(o.Phases, 1), 1, 3),
		spec.Within(key+".volts", spec.Or(o.Volts, 100), 100, 1000),
	)
}

// expires reports whether the payload tells the inverter when to drop it.
func (o *output) expires() bool {
	return o.Payload == "" || o.uses("valid_until") || o.uses("valid_seconds")
}

func (o *output) uses(field string) bool { return slices.Contains(o.fields, field) }

// setpointFields gives the text of each field of a setpoint's template.
var setpointFields = map[string]func(*output, command) string{
	"power_w":           func(o *output, c command) string { return o.signed(c.powerW) },
	"charge_w":          func(o *output, c command) string { return o.unsigned(max(-c.powerW, 0)) },
	"discharge_w":       func(o *output, c command) string { return o.unsigned(max(c.powerW, 0)) },
	"charge_limit_w":    func(o *output, c command) string { return o.unsigned(wholeWatts(c.setpoint.Limits.ChargeW)) },
	"discharge_limit_w": func(o *output, c command) string { return o.unsigned(wholeWatts(c.setpoint.Limits.DischargeW)) },
	"grid_target_w":     func(o *output, c command) string { return o.signed(c.gridTargetW) },
	gridSetpoint:        func(o *output, c command) string { return o.signed(c.gridSetpointW) },
	"output_limit_w":    func(o *output, c command) string { return o.unsigned(c.outputLimitW) },
	"mode":              func(o *output, c command) string { return cmp.Or(o.Modes[c.mode], c.mode) },
	"current_a":         currentA,
	"valid_seconds":     validSeconds,
	"valid_until":       copied("valid_until"),
	"source":            copied("source"),
	"reason":            copied("reason"),
	"decision_id":       copied("decision_id"),
}

func (o *output) signed(watts float64) string {
	if math.IsNaN(watts) {
		return noValue
	}
	return FormatNumber(watts * o.factor)
}

func (o *output) unsigned(watts float64) string { return FormatNumber(watts * math.Abs(o.factor)) }

func validSeconds(_ *output, c command) string {
	left := c.setpoint.ValidUntil.Sub(c.now)
	return strconv.Itoa(int(max(0, math.Ceil(left.Seconds()))))
}

func copied(key string) func(*output, command) string {
	return func(_ *output, c command) string { return fieldText(c.raw.Get(key)) }
}

// fieldText returns a JSON value as text. A string loses its quotes but stays escaped, so that it cannot end a string in the template.
func fieldText(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Raw[1 : len(value.Raw)-1]
	}
	return cmp.Or(value.Raw, noValue)
}

// copyOf returns the payload for a message that is not a setpoint.
func (o *output) copyOf(payload json.RawMessage) string {
	text, _ := expand(o.Payload, func(name string) (string, error) { return fieldText(gjson.GetBytes(payload, o.paths[name])), nil })
	return cmp.Or(text, string(payload))
}

// setpoint returns the payload for a setpoint, and whether it is due.
func (o *output) setpoint(c command) (text string, due bool) {
	o.commandedAt = c.now
	o.failure = nil
	if o.uses(gridSetpoint) && math.IsNaN(c.gridSetpointW) {
		o.failure = errUnmeasured
	}
	released := c.setpoint.Release
	switch {
	case o.ReleasePayload != nil && (released || o.failure != nil):
		text = *o.ReleasePayload
	case o.Payload == "":
		text = c.raw.Raw
	default:
		text, _ = expand(o.Payload, func(name string) (string, error) { return setpointFields[name](o, c), nil })
	}
	// A second less, since a setpoint may come slightly early.
	repeatAfter := time.Duration(o.RepeatSeconds-1) * time.Second
	if text == o.last && !released && c.now.Sub(o.sentAt) < repeatAfter {
		return "", false
	}
	o.last = text
	o.sentAt = c.now
	return text, true
}
