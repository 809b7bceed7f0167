package mapping

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/runtime/message"
)

// Input maps a broker's topics to one of the controller's inputs.
type Input struct {
	Name string `toml:"name"`
	// The values of several topics are added. An optional one counts as 0 while it has none.
	Topics         []string `toml:"topic"`
	OptionalTopics []string `toml:"optional_topic"`
	Path           string   `toml:"path"`
	Unit           string   `toml:"unit"`
	Scale          *float64 `toml:"scale"`
	Sign           *float64 `toml:"sign"`
	// The keys of a list's entries.
	StartKey string `toml:"start_key"`
	EndKey   string `toml:"end_key"`
	ValueKey string `toml:"value_key"`
	// Online is the payload that means "online" on an availability topic.
	Online string `toml:"online"`
	// Unplugged lists the payloads with which a charger says that it has no car.
	Unplugged []string `toml:"unplugged"`
}

// builtinInput is an input that is not one of the model's series. One without a unit is not a number.
type builtinInput struct{ topic, unit string }

var builtinInputs = map[string]builtinInput{
	"soc":               {message.Soc, "%"},
	"battery_power":     {message.BatteryPower, "W"},
	"grid_power":        {message.GridPower, "W"},
	"charge_limit_w":    {message.ChargeLimit, "W"},
	"discharge_limit_w": {message.DischargeLimit, "W"},
	"min_soc_percent":   {message.MinSocLimit, "%"},
	"reserve_percent":   {message.Reserve, "%"},
	"award":             {topic: message.Award},
	"override":          {topic: message.Override},
	"availability":      {topic: message.Availability},
	"request":           {topic: message.Request},
}

const (
	noValue  = "null"
	maxTerms = 64
)

// input is a checked Input.
type input struct {
	Input
	// key is the input's place in the file, and target the controller's topic.
	key, target string
	numeric     bool
	// A value is multiplied by the factor of its scale and sign, and by the conversion to the model's unit.
	factor, conversion float64
	modelUnit          string
	// These paths are compiled.
	path, start, end, value string
	terms                   []*term
}

// term is one topic of an input, with its last reading.
type term struct {
	input    *input
	topic    string
	optional bool

	value    float64
	at       time.Time
	retained bool
}

func newInput(key string, in Input, topic topicResolver) (*input, error) {
	in.Name = strings.TrimSpace(in.Name)
	i := &input{Input: in, key: key, target: message.Input + in.Name, numeric: true, conversion: 1}
	builtin := findBuiltin(strings.ToLower(in.Name))
	if builtin.topic != "" {
		i.Name = strings.ToLower(in.Name)
		i.target = builtin.topic
		i.numeric = builtin.unit != ""
	}
	var err error
	i.factor, err = ParseFactor(key, in.Scale, in.Sign)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(i.validate(), i.compilePaths()); err != nil {
		return nil, err
	}
	for n, text := range slices.Concat(in.Topics, in.OptionalTopics) {
		t := &term{input: i, optional: n >= len(in.Topics)}
		topicKey := key + ".topic"
		if t.optional {
			topicKey = key + ".optional_topic"
		}
		t.topic, err = topic(topicKey, text)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(i.terms, func(other *term) bool { return other.topic == t.topic }) {
			return nil, spec.Invalid(topicKey, "has %s twice", t.topic)
		}
		i.terms = append(i.terms, t)
	}
	return i, nil
}

func (i *input) isSum() bool { return len(i.Topics) > 1 || len(i.OptionalTopics) > 0 }

func (i *input) isSeries() bool { return findBuiltin(i.Name).topic == "" }

func (i *input) validate() error {
	switch {
	case i.Name == "":
		return spec.Invalid(i.key+".name", `is missing: give "soc", a series' name or another input's`)
	case len(i.Topics)+len(i.OptionalTopics) > maxTerms:
		return spec.Invalid(i.key, "may add up at most %d topics", maxTerms)
	case len(i.Topics)+len(i.OptionalTopics) == 0:
		return spec.Invalid(i.key+".topic", "is missing")
	case !i.numeric && (i.isSum() || i.factor != 1 || i.Unit != ""):
		return spec.Invalid(i.key, "is for %s, which is not a number: it takes one topic, and no unit, scale or sign", i.Name)
	case i.Online != "" && i.target != message.Availability:
		return spec.Invalid(i.key+".online", "is only for the input availability")
	case i.Unplugged != nil && !strings.HasSuffix(i.Name, "/"+pluggedKey):
		return spec.Invalid(i.key+".unplugged", "is only for an input such as car/plugged")
	case i.StartKey+i.EndKey+i.ValueKey != "" && (i.isSum() || !i.isSeries()):
		return spec.Invalid(i.key, "has the keys of a list, which is only for a series on one topic")
	}
	return nil
}

func (i *input) compilePaths() (err error) {
	for _, p := range []struct {
		compiled  *string
		key, text string
	}{
		{&i.path, "path", i.Path}, {&i.start, "start_key", cmp.Or(i.StartKey, "start")},
		{&i.end, "end_key", cmp.Or(i.EndKey, "end")}, {&i.value, "value_key", cmp.Or(i.ValueKey, "value")},
	} {
		*p.compiled, err = CompilePath(p.text)
		if err != nil {
			return spec.Invalid(i.key+"."+p.key, "%v", err)
		}
	}
	return nil
}

// ParseFactor returns the product of the keys scale and sign.
func ParseFactor(key string, scale, sign *float64) (float64, error) {
	size := spec.Or(scale, 1)
	if size <= 0 || size > 1e12 {
		return 0, spec.Invalid(key+".scale", "must be above 0 and at most 1e12; sign = -1 reverses a value")
	}
	if math.Abs(spec.Or(sign, 1)) != 1 {
		return 0, spec.Invalid(key+".sign", "must be 1 or -1")
	}
	return size * spec.Or(sign, 1), nil
}
