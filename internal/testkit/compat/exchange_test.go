package compat

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// The files of a case. Only a case with a state directory has those after the first two.
const (
	modelFile     = "model.edgerule"
	exchangesFile = "exchanges.json.gz"
	stateFile     = "state.zip"
	logFile       = "log.json.gz"
	pulledFile    = "pulled.csv"
	resumedFile   = "resumed.json.gz"
)

// The case of an update has a model, the signed file that replaced it, its key, and the state directory afterwards.
const (
	updateCase = "update"
	signedFile = "next.signed"
	keyFile    = "key.pub"
	siteID     = "site1"
)

// rounding is relative to the largest value under a key. Processors round a forward pass differently.
const rounding = 1e-3

// unpromised keys hold wording or counters, which may change.
var unpromised = []string{"reason", "notes", "decision_id"}

// exchange is what a controller was sent at one moment, and what it then published, by topic.
type exchange struct {
	At        time.Time                  `json:"at"`
	Sent      []sent                     `json:"sent"`
	Published map[string]json.RawMessage `json:"published"`
}

type sent struct {
	Topic   string `json:"topic"`
	Payload string `json:"payload"`
}

// play returns what r publishes on the exchange's messages, and the savings in its status.
func (e exchange) play(t *testing.T, r *simulate.Rig) map[string]json.RawMessage {
	var messages []message.Message
	for _, s := range e.Sent {
		messages = append(messages, message.Message{Topic: s.Topic, Payload: []byte(s.Payload)})
	}
	r.Wait(e.At.Sub(r.Clock.Time()), messages...)
	published := map[string]json.RawMessage{}
	topics := []string{message.Setpoint, message.Plan, message.Decision, message.Offer}
	for name := range r.Status().Assets {
		topics = append(topics, message.AssetSetpoint.Of(name), message.AssetPlan.Of(name))
	}
	for _, topic := range topics {
		if m, ok := r.Last(topic); ok {
			published[topic] = m.Payload
		}
	}
	if savings := r.Status().Savings; savings != nil {
		published["savings"] = encode(t, savings)
	}
	for name, asset := range r.Status().Assets {
		published["savings/"+name] = encode(t, map[string]float64{"saved": asset.Saved})
	}
	return published
}

// wantSame fails unless got has each value of recorded. It may have more keys.
func wantSame(t *testing.T, what string, got, recorded any) {
	t.Helper()
	have, want, scales := flatten(t, got), flatten(t, recorded), map[string]float64{}
	for key, value := range want {
		if number, ok := value.(float64); ok {
			scales[path.Base(key)] = max(scales[path.Base(key)], math.Abs(number), 1)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		a, isNumber := have[key].(float64)
		b, wasNumber := want[key].(float64)
		if have[key] != want[key] && (!isNumber || !wasNumber || math.Abs(a-b) > rounding*scales[path.Base(key)]) {
			t.Fatalf("%s: %s is %v, and was %v", what, key, have[key], want[key])
		}
	}
}

// flatten returns each leaf of a value's JSON by its path, and each list's length.
func flatten(t *testing.T, value any) map[string]any {
	leaves := map[string]any{}
	var walk func(at string, node any)
	walk = func(at string, node any) {
		switch node := node.(type) {
		case map[string]any:
			for key, child := range node {
				if !slices.Contains(unpromised, key) {
					walk(at+"/"+key, child)
				}
			}
		case []any:
			leaves[at] = fmt.Sprint("a list of ", len(node))
			for i, child := range node {
				walk(fmt.Sprint(at, "/", i), child)
			}
		default:
			leaves[at] = node
		}
	}
	var root any
	must(t, json.Unmarshal(encode(t, value), &root))
	walk("", root)
	return leaves
}

func encode(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

func readJSON[T any](t *testing.T, path string) (value T) {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	must(t, err)
	must(t, json.NewDecoder(text).Decode(&value))
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
