package model

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/safetensors"
)

const batterySpec = `kind = "battery"
data.timezone = "Europe/Berlin"
series.price = {unit = "EUR/MWh", known = "day-ahead"}
battery = {capacity_kwh = 10, charge_kw = 5, discharge_kw = 4, charge_efficiency = 0.9}
`

// batteryParts has a small random network, which gives a level for every 6 hours.
func batteryParts(t testing.TB) Parts {
	t.Helper()
	document, err := spec.Parse("spec", []byte(batterySpec))
	if err != nil {
		t.Fatal(err)
	}
	p, err := ParseProblem(document)
	if err != nil {
		t.Fatal(err)
	}
	predictor := network.New(1, 3, 4, network.ReLU, true)
	predictor.Randomize(1)
	copy(predictor.OutputBias, []float32{0.1, 0.9, -0.7, 0.3})
	cost := -1.25
	return Parts{
		Problem: p, Predictor: predictor, Decoder: "project",
		Recipe: &recipe.Context{
			Fields:  recipe.Fields{List: []recipe.Field{{Name: "x", Deviation: 1}}},
			Centers: []float64{0.5, 0.5, 0.5, 0.5}, Scales: []float64{1, 1, 1, 1},
		},
		Arrays:  map[string]safetensors.Tensor{"learnt": safetensors.NewTensor(safetensors.F64, []float64{math.Pi}, 1)},
		Example: map[string]any{"x": 1.5, `"sha256":"` + blankChecksum: "a decoy"},
		Provenance: Provenance{
			Method: "task", Seed: math.MaxUint64, Examples: 3, ValidationCost: &cost, To: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC),
			Trials: []Trial{{"task", "robust", cost}}, Curve: []CurvePoint{{Epoch: 1, Loss: 0.5}},
		},
	}
}

func newModel(t testing.TB, parts Parts) *Model {
	t.Helper()
	m, err := New(parts)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// seal joins a header and a body into a file whose checksum is right, if it has a place for one.
func seal(header, body []byte) []byte {
	data := slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, body)
	_, rest, _ := bytes.Cut(data, []byte(checksumField))
	if len(rest) >= len(blankChecksum) {
		at, sum := checksum(data, string(rest[:len(blankChecksum)]))
		copy(data[at:], sum)
	}
	return data
}

func split(data []byte) (header, body []byte) {
	end := 8 + binary.LittleEndian.Uint64(data)
	return data[8:end], data[end:]
}

func TestRoundTrip(t *testing.T) {
	parts, path := batteryParts(t), filepath.Join(t.TempDir(), "model")
	if err := newModel(t, parts).Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(loaded.Parts(), parts) {
		t.Errorf("got %+v\nwant %+v", loaded.Parts(), parts)
	}
	for range 5 {
		again := newModel(t, loaded.Parts())
		if !bytes.Equal(again.Bytes(), loaded.Bytes()) {
			t.Fatal("the same parts gave other bytes")
		}
	}
	parts.Predictor.OutputBias[0]++
	if newModel(t, parts).ID() == loaded.ID() {
		t.Error("other weights gave the same ID")
	}
}

func TestHalfPrecision(t *testing.T) {
	parts := batteryParts(t)
	parts.HalfPrecision, parts.Predictor.LinearWeights[0] = true, 1e5
	m := newModel(t, parts)
	got, want := m.Parts().Predictor, parts.Predictor
	for i, weight := range want.OutputWeights {
		off := math.Abs(float64(got.OutputWeights[i]/weight - 1))
		if off == 0 || off > 1.0/2048 {
			t.Errorf("%v became %v", weight, got.OutputWeights[i])
		}
	}
	if !slices.Equal(got.OutputBias, want.OutputBias) || !slices.Equal(got.LinearWeights, want.LinearWeights) {
		t.Error("biases, and a matrix past float16's range, must stay as they are")
	}
	if !bytes.Equal(newModel(t, m.Parts()).Bytes(), m.Bytes()) {
		t.Error("rounding twice changed the file")
	}
}

func refuses(t *testing.T, data []byte, cause string) {
	t.Helper()
	_, err := Parse(data)
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("want %q, got %v for\n%.3000q", cause, err, data)
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	data := newModel(t, batteryParts(t)).Bytes()
	for length := range data {
		refuses(t, data[:length], "truncated")
	}
}

func TestEveryAlteredByteIsNamed(t *testing.T) {
	data := newModel(t, batteryParts(t)).Bytes()
	versionAt := bytes.Index(data, []byte(`"format_version":"`)) + len(`"format_version":"`)
	for at := range data {
		for _, flip := range []byte{1, 0x20, 1 << (at % 8)} {
			altered := slices.Clone(data)
			altered[at] ^= flip
			if at != versionAt {
				refuses(t, altered, "altered")
			}
		}
	}
	refuses(t, append(slices.Clone(data), '\n'), "altered")
}

func TestNewerFileIsNamedWhateverItHolds(t *testing.T) {
	newer := bytes.Replace(newModel(t, batteryParts(t)).Bytes(), []byte(`"format_version":"1"`), []byte(`"format_version":"2"`), 1)
	refuses(t, newer, "newer than this program")
	refuses(t, bytes.ReplaceAll(newer, []byte("F32"), []byte("I32")), "newer than this program")
}

func TestForeignFileIsNamed(t *testing.T) {
	for _, data := range [][]byte{
		[]byte(batterySpec), seal([]byte(`{"__metadata__":{"format":"pt"}}`), nil),
		seal([]byte(`{"steps":{"dtype":"I8","shape":[1],"data_offsets":[0,1]}}`), []byte{1}),
	} {
		refuses(t, data, "not an edgerule model")
	}
}

func TestSealedButUnusableFileIsNamed(t *testing.T) {
	header, body := split(newModel(t, batteryParts(t)).Bytes())
	for _, c := range [][3]string{
		{`"recipe":"context"`, `"recipe":"later"`, "a newer edgerule"},
		{`"predictor":"network"`, `"predictor":"later"`, "a newer edgerule"},
		{`"recipe":"context"`, `"recipe":""`, "no recipe"},
		{`"relu"`, `"tanh"`, "unknown activation"},
		{`"project"`, `"guess"`, "no decoder"},
		{`[3,4]`, `[4,3]`, "output_weights has the shape"},
		{`capacity_kwh = 10`, `capacity_kwh = -10`, "capacity_kwh"},
		{`\"fields\":[`, `\"fields\":[{\"deviation\":1},`, "its recipe 2 to 4"},
		{`\"trials\":[`, `\"trials\":[` + strings.Repeat("{},", maxObjects), "limit of 100000 entries"},
	} {
		refuses(t, seal(bytes.Replace(header, []byte(c[0]), []byte(c[1]), 1), body), c[2])
	}
}

func TestWeightsMustBeFinite(t *testing.T) {
	for _, weight := range []float64{math.NaN(), math.Inf(-1)} {
		parts := batteryParts(t)
		parts.Predictor.HiddenWeights[1] = float32(weight)
		_, err := New(parts)
		if err == nil || !strings.Contains(err.Error(), "hidden_weights is not finite") {
			t.Error(err)
		}
	}
}

func TestOversizedFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	if os.WriteFile(path, nil, 0o600) != nil || os.Truncate(path, MaxBytes+1) != nil {
		t.Fatal("cannot make a sparse file")
	}
	_, err := Load(path)
	if err == nil || !strings.Contains(err.Error(), path+": the model file is larger than the limit") {
		t.Error(err)
	}
}

func TestRuleAnswersOnlyItsOwnDriver(t *testing.T) {
	rule, _ := newModel(t, batteryParts(t)).NewRule()
	err := rule.Decide(&problem.Decision{}, problem.Request{})
	if err == nil || !strings.Contains(err.Error(), "on a schedule") {
		t.Error(err)
	}
}
