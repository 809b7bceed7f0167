package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// LargestValue is beyond any price, power or demand.
	LargestValue = 1e12
	// longestValue is the longest that one value of a list may last.
	longestValue = 8 * 24 * time.Hour
)

var (
	// ErrOversized refuses a payload past the limit.
	ErrOversized = fmt.Errorf("the payload is larger than the limit of %d KiB", message.MaxPayload>>10)
	// ErrNoValue is a sensor's way of saying that it has no reading.
	ErrNoValue = errors.New("the sensor has no value")
)

// Trim removes white space and a byte-order mark.
func Trim(payload []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(payload, []byte("\ufeff"))) }

// Word returns a short payload in lower case, without the quotes of a JSON string.
func Word(payload []byte) string {
	payload = bytes.Trim(Trim(payload), `"`)
	return strings.ToLower(string(payload[:min(len(payload), 64)]))
}

// Shorten cuts text that came from outside to a length that a message can quote.
func Shorten(text string) string {
	const most = 200
	if len(text) > most {
		text = text[:most] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}

// ParseNumber reads a bare number.
func ParseNumber(payload []byte) (float64, error) {
	text := Word(payload)
	switch text {
	case "", "null", "unavailable", "unknown":
		return 0, ErrNoValue
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || len(Trim(payload)) > 64 || strings.ContainsAny(text, "x_") {
		return 0, fmt.Errorf("%.40q is not a bare number such as 42.5", Trim(payload))
	}
	if !(math.Abs(value) <= LargestValue) {
		return 0, fmt.Errorf("%v is not a plausible value", value)
	}
	return value, nil
}

// ParseSwitch reads a word for on or off.
func ParseSwitch(payload []byte) (bool, error) {
	switch Word(payload) {
	case "on", "true", "1", "1.0", "yes":
		return true, nil
	case "off", "false", "0", "0.0", "no":
		return false, nil
	case "", "null", "unavailable", "unknown":
		return false, ErrNoValue
	}
	return false, fmt.Errorf(`%.40q is neither "on" nor "off"`, Trim(payload))
}

// parseList returns a list's points in the order given. A missing end is the start, and a missing value NaN.
func parseList(payload []byte) ([]series.Point, error) {
	decoder := json.NewDecoder(bytes.NewReader(payload))
	if _, err := decoder.Token(); err != nil {
		return nil, describeJSON(err)
	}
	const shortestEntry = len(`{"start":"2026-03-29T14:00:00Z","value":1}`)
	points := make([]series.Point, 0, len(payload)/shortestEntry)
	for decoder.More() {
		point, err := parseEntry(decoder)
		if err != nil {
			return nil, fmt.Errorf("entry %d of the list: %w", len(points)+1, err)
		}
		points = append(points, point)
	}
	if _, err := decoder.Token(); err != nil {
		return nil, describeJSON(err)
	}
	return points, atEnd(decoder)
}

func parseEntry(decoder *json.Decoder) (series.Point, error) {
	var entry struct {
		Start string          `json:"start"`
		End   string          `json:"end"`
		Value json.RawMessage `json:"value"`
	}
	if err := decoder.Decode(&entry); err != nil {
		return series.Point{}, describeJSON(err)
	}
	start, err := ParseTime("start", entry.Start)
	if err != nil {
		return series.Point{}, err
	}
	point := series.Point{Start: start.Unix(), End: start.Unix()}
	if entry.End != "" {
		end, err := ParseTime("end", entry.End)
		if err != nil {
			return point, err
		}
		point.End = end.Unix()
		if point.End <= point.Start || end.Sub(start) > longestValue {
			return point, errors.New("its end must be after its start, by at most 8 days")
		}
	}
	if entry.Value == nil {
		return point, errors.New(`it has no "value"`)
	}
	point.Value, err = strconv.ParseFloat(string(entry.Value), 64)
	if err == nil {
		return point, nil // its size is judged with the others'
	}
	point.Value, err = ParseNumber(entry.Value)
	if errors.Is(err, ErrNoValue) {
		point.Value, err = math.NaN(), nil
	}
	return point, err
}

// ParseTime reads the time with an offset that a payload has under key.
func ParseTime(key, text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
	// A time whose year in UTC has no four digits could not be saved.
	if err != nil || at.UTC().Year() < 0 || at.UTC().Year() > 9999 {
		return at, fmt.Errorf("its %s, %.40q, is not a time with an offset, such as 2026-03-29T14:00:00+02:00", key, text)
	}
	return at, nil
}

// ParseObject decodes a payload that is one JSON object. With strict, an unknown key is an error.
func ParseObject(payload []byte, target any, strict bool) error {
	payload = Trim(payload)
	if !bytes.HasPrefix(payload, []byte("{")) {
		return fmt.Errorf("%.40q is not a JSON object", payload)
	}
	decoder := json.NewDecoder(bytes.NewReader(payload))
	if strict {
		decoder.DisallowUnknownFields()
	}
	if err := decoder.Decode(target); err != nil {
		return describeJSON(err)
	}
	return atEnd(decoder)
}

func atEnd(decoder *json.Decoder) error {
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("malformed JSON: more follows its end")
	}
	return nil
}

// describeJSON words a decoding error without the names of Go's types.
func describeJSON(err error) error {
	mismatch := (*json.UnmarshalTypeError)(nil)
	if errors.As(err, &mismatch) {
		if mismatch.Field == "" {
			return fmt.Errorf("a JSON %s stands where an object belongs", mismatch.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("malformed JSON: it is cut short")
	}
	return fmt.Errorf("malformed JSON: %s", strings.TrimPrefix(err.Error(), "json: "))
}

// ErrRetained refuses a command that the broker had stored.
var ErrRetained = errors.New("a retained command is not obeyed: publish it without the retain flag")
