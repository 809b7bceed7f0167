package train_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/train"
)

func TestAWideNetworkIsCutToItsBudget(t *testing.T) {
	var market bytes.Buffer
	if err := train.KindNamed("battery").Samples()[0].Flags(&pflag.FlagSet{})(&market, 60*24, 1); err != nil {
		t.Fatal(err)
	}
	data := filepath.Join(t.TempDir(), "market.csv")
	if err := os.WriteFile(data, market.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	const units = 400 // the rule is the mean of four networks
	train := func(budget ...string) (*model.Model, error) {
		set := append([]string{"train.method=alm-sgda", "train.epochs=3", "train.hidden=100"}, budget...)
		return train.Train(t.Context(), "../../examples/market-battery.toml", []string{data}, train.Options{Set: set})
	}
	for _, c := range []struct {
		set               []string
		leastKiB, mostKiB int
		half, thinned     bool
	}{
		{[]string{"train.max_size_kib=0"}, 300, 1000, false, false},
		{[]string{"train.max_size_kib=300"}, 150, 300, true, false},
		{nil, 120, 128, true, true},
		{[]string{"train.max_size_kib=40"}, 38, 40, true, true},
	} {
		m, err := train(c.set...)
		if err != nil {
			t.Fatal(err)
		}
		parts, size := m.Parts(), len(m.Bytes())
		if size < c.leastKiB<<10 || size > c.mostKiB<<10 || parts.HalfPrecision != c.half || (parts.Predictor.Hidden < units) != c.thinned {
			t.Errorf("%v gives %d bytes, %d units, float16 %v", c.set, size, parts.Predictor.Hidden, parts.HalfPrecision)
		}
		if cost := parts.Provenance.CompactionCost; c.thinned && cost == 0 || math.IsNaN(cost) {
			t.Errorf("%v records a cost of %v", c.set, cost)
		}
	}
	if _, err := train("train.max_size_kib=2"); err == nil || !strings.Contains(err.Error(), "max_size_kib") {
		t.Errorf("a budget of 2 KiB gives %v", err)
	}
}
