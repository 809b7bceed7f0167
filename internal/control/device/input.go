package device

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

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
	// Online is the availability topic's word for it.
	Online string `toml:"online"`
}

// plantInput is an input that is no series. One without a unit is not a number.
type plantInput struct{ topic, unit string }

var plantInputs = map[string]plantInput{
	"soc": {message.Soc, "%"}, "battery_power": {message.BatteryPower, "W"}, "grid_power": {message.GridPower, "W"},
	"charge_limit_w": {message.ChargeLimit, "W"}, "discharge_limit_w": {message.DischargeLimit, "W"},
	"min_soc_percent": {message.MinSocLimit, "%"}, "reserve_percent": {message.Reserve, "%"}, "override": {topic: message.Override},
	"availability": {topic: message.Availability}, "request": {topic: message.Request},
}

const (
	noValue  = "null"
	maxTerms = 64
)

// input is an Input at work.
type input struct {
	Input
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

func newInput(key string, in Input, topic topicMaker) (*input, error) {
	in.Name = strings.TrimSpace(in.Name)
	i := &input{Input: in, key: key, target: message.Input + in.Name, numeric: true, conversion: 1}
	if plant, ok := plantInputs[strings.ToLower(in.Name)]; ok {
		i.Name = strings.ToLower(in.Name)
		i.target = plant.topic
		i.numeric = plant.unit != ""
	}
	var err error
	i.factor, err = factor(key, in.Scale, in.Sign)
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

func (i *input) isSeries() bool { return plantInputs[i.Name].topic == "" }

func (i *input) validate() error {
	switch {
	case i.Name == "":
		return spec.Invalid(i.key+".name", `is missing: give "soc", a series' name or another input's`)
	case len(i.Topics)+len(i.OptionalTopics) > maxTerms:
		return spec.Invalid(i.key, "may add up at most %d topics", maxTerms)
	case len(i.Topics)+len(i.OptionalTopics) == 0:
		return spec.Invalid(i.key+".topic", "is missing")
	case !i.numeric && (i.isSum() || i.factor != 1 || i.Unit != ""):
		return spec.Invalid(i.key, "is for %s, which is no number: it takes one topic, and no unit, scale or sign", i.Name)
	case i.Online != "" && i.target != message.Availability:
		return spec.Invalid(i.key+".online", "is only for the input availability")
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
		*p.compiled, err = compilePath(p.text)
		if err != nil {
			return spec.Invalid(i.key+"."+p.key, "%v", err)
		}
	}
	return nil
}

func factor(key string, scale, sign *float64) (float64, error) {
	size := valueOr(scale, 1)
	if size <= 0 || size > 1e12 {
		return 0, spec.Invalid(key+".scale", "must be above 0 and at most 1e12; sign = -1 reverses a value")
	}
	if math.Abs(valueOr(sign, 1)) != 1 {
		return 0, spec.Invalid(key+".sign", "must be 1 or -1")
	}
	return valueOr(scale, 1) * valueOr(sign, 1), nil
}

// read returns the controller's message for one on the term's topic. In a sum, the other terms count for maxAge.
func (t *term) read(m message.Message, now time.Time, maxAge time.Duration) (message.Message, error) {
	i := t.input
	text, err := i.pick(m.Payload)
	switch {
	case err != nil:
	case i.Online != "" && strings.EqualFold(unquote(text), i.Online):
		text = "online"
	case i.Online != "":
		text = "offline"
	case !i.numeric || text == "" && i.target == message.Reserve:
	case strings.HasPrefix(text, "[") && i.isSeries() && !i.isSum():
		text, err = i.list(text)
	case strings.EqualFold(unquote(text), "none") && strings.HasPrefix(i.target, "limit/") && !i.isSum():
	default:
		var value float64
		value, err = parseNumber(text)
		if err == nil {
			t.value = value
			t.at = now
			t.retained = m.Retained
			text, m.Retained = i.sum(now, maxAge)
		}
	}
	return message.Message{Topic: i.target, Payload: []byte(text), Retained: m.Retained}, err
}

// pick returns the part of a payload that the path names. An empty payload stays empty.
func (i *input) pick(payload []byte) (string, error) {
	if len(payload) > message.MaxPayload {
		return "", fmt.Errorf("the payload is larger than the limit of %d KiB", message.MaxPayload>>10)
	}
	payload = trim(payload)
	if i.path == "" || len(payload) == 0 {
		return string(payload), nil
	}
	if !json.Valid(payload) {
		if value, err := parseNumber(string(payload)); err == nil && math.IsNaN(value) {
			return noValue, nil
		}
		return "", fmt.Errorf("%.40q is not JSON", payload)
	}
	found := gjson.GetBytes(payload, i.path)
	if !found.Exists() {
		return "", fmt.Errorf("%.60q has nothing at %s", payload, i.Path)
	}
	return found.Raw, nil
}

func (i *input) sum(now time.Time, maxAge time.Duration) (text string, retained bool) {
	var total float64
	for _, t := range i.terms {
		if !t.at.IsZero() && now.Sub(t.at) <= maxAge && !math.IsNaN(t.value) {
			total = total + t.value
			retained = retained || t.retained
		} else if !t.optional {
			return noValue, false
		}
	}
	return formatNumber(total * i.factor * i.conversion), retained
}

// list writes a list again with the controller's keys and unit.
func (i *input) list(text string) (string, error) {
	if !json.Valid([]byte(text)) {
		return "", fmt.Errorf("%.40q is not JSON", text)
	}
	var entries []string
	var err error
	gjson.Parse(text).ForEach(func(_, entry gjson.Result) bool {
		var mapped string
		mapped, err = i.entry(entry)
		if err != nil {
			err = fmt.Errorf("entry %d of the list: %w", len(entries)+1, err)
		}
		entries = append(entries, mapped)
		return err == nil
	})
	return "[" + strings.Join(entries, ",") + "]", err
}

func (i *input) entry(entry gjson.Result) (string, error) {
	start := entry.Get(i.start)
	found := entry.Get(i.value)
	if !start.Exists() || !found.Exists() {
		return "", fmt.Errorf("%.60q needs %q and %q: start_key and value_key name others", entry.Raw, cmp.Or(i.StartKey, "start"), cmp.Or(i.ValueKey, "value"))
	}
	value, err := parseNumber(found.Raw)
	mapped := `{"start":` + timeText(start)
	if end := entry.Get(i.end); end.Exists() {
		mapped += `,"end":` + timeText(end)
	}
	if math.IsNaN(value) {
		return mapped + `,"value":null}`, err
	}
	return mapped + `,"value":` + formatNumber(value*i.factor*i.conversion) + "}", err
}

// timeText writes Unix seconds or milliseconds as RFC 3339, and leaves all else for the controller to judge.
func timeText(at gjson.Result) string {
	const firstSecond, firstMillisecond, pastMillisecond = 1e9, 1e12, 1e13
	if at.Type != gjson.Number || at.Num < firstSecond || at.Num >= pastMillisecond {
		return at.Raw
	}
	if at.Num >= firstMillisecond {
		at.Num /= 1000
	}
	return time.Unix(int64(at.Num), 0).UTC().Format(`"` + time.RFC3339 + `"`)
}

func trim(payload []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(payload, []byte("\ufeff"))) }

func unquote(text string) string { return strings.TrimSpace(strings.Trim(text, `"`)) }

// parseNumber returns NaN for a sensor's ways of saying that it has no reading.
func parseNumber(text string) (float64, error) {
	const longest, largest = 64, 1e18
	word := strings.ToLower(unquote(text[:min(len(text), longest)]))
	switch word {
	case "", noValue, "none", "unavailable", "unknown":
		return math.NaN(), nil
	}
	if strings.HasPrefix(word, "{") {
		return 0, fmt.Errorf("%.60q is a JSON object: path must name the value inside it", text)
	}
	value, err := strconv.ParseFloat(word, 64)
	if err != nil || len(text) > longest || strings.ContainsAny(word, "x_") || !(math.Abs(value) < largest) {
		return 0, fmt.Errorf("%.40q is not a number such as 42.5", text)
	}
	return value, nil
}
