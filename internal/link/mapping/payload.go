package mapping

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/runtime/message"
)

// read returns the controller's message for one on the term's topic. In a sum, the other terms count for maxAge.
func (t *term) read(m message.Message, now time.Time, maxAge time.Duration) (message.Message, error) {
	i := t.input
	text, err := i.pick(m.Payload)
	if err != nil {
		return message.Message{}, err
	}
	switch {
	case i.Online != "" && strings.EqualFold(unquote(text), i.Online):
		text = "online"
	case i.Online != "":
		text = "offline"
	case i.Unplugged != nil:
		text = i.readPlugged(text)
	case !i.numeric || i.clearsSetting(text):
		// The controller reads these as they are.
	case strings.HasPrefix(text, "[") && i.isSeries() && !i.isSum():
		text, err = i.list(text)
	default:
		value, err := parseNumber(text)
		if err != nil {
			return message.Message{}, err
		}
		t.value = value
		t.at = now
		t.retained = m.Retained
		text, m.Retained = i.sum(now, maxAge)
	}
	return message.Message{Topic: i.target, Payload: []byte(text), Retained: m.Retained}, err
}

// clearsSetting reports whether text lifts the reserve or a limit.
func (i *input) clearsSetting(text string) bool {
	if i.target == message.Reserve {
		return text == ""
	}
	return strings.HasPrefix(i.target, "limit/") && !i.isSum() && strings.EqualFold(unquote(text), "none")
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
		value, err := parseNumber(string(payload))
		if err == nil && math.IsNaN(value) {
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
			total += t.value
			retained = retained || t.retained
		} else if !t.optional {
			return noValue, false
		}
	}
	return FormatNumber(total * i.factor * i.conversion), retained
}

// list converts a list of values to the controller's keys and unit.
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
	end := entry.Get(i.end)
	if end.Exists() {
		mapped += `,"end":` + timeText(end)
	}
	if math.IsNaN(value) {
		return mapped + `,"value":null}`, err
	}
	return mapped + `,"value":` + FormatNumber(value*i.factor*i.conversion) + "}", err
}

// timeText writes Unix seconds or milliseconds as RFC 3339, and passes anything else on for the controller to check.
func timeText(at gjson.Result) string {
	const (
		firstSecond      = 1e9
		firstMillisecond = 1e12
		pastMillisecond  = 1e13
	)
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
	const (
		longest = 64
		largest = 1e18
	)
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
