package train

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// trainOnSample trains an example's spec on so many rows of its kind's sample.
func trainOnSample(t *testing.T, example, sample string, rows int, options Options, set ...string) *model.Model {
	t.Helper()
	document, err := spec.ReadFile(filepath.Join("..", "..", "examples", example))
	if err != nil {
		t.Fatal(err)
	}
	var text bytes.Buffer
	for _, generator := range KindNamed(document.Text("kind")).Samples() {
		if generator.Name == sample {
			err = generator.Flags(&pflag.FlagSet{})(&text, rows, 1)
		}
	}
	data := filepath.Join(t.TempDir(), "data.csv")
	if err != nil || os.WriteFile(data, text.Bytes(), 0o600) != nil || document.Set(append(set, "train.epochs=3", "train.validation_percent=20")...) != nil {
		t.Fatal("cannot set the example up: ", err)
	}
	m, err := FromFiles(t.Context(), document, example, []string{data}, options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAChoiceStandsUntilTheDataOutgrowsIt(t *testing.T) {
	var previous *model.Model
	for _, c := range []struct {
		rows    int
		chooses bool
	}{{100, true}, {120, false}, {140, false}, {160, true}, {200, false}, {200, true}} {
		previous = trainOnSample(t, "portfolio.toml", "portfolio", c.rows, Options{Previous: previous, KeepChoice: true})
		if trials := len(previous.Parts().Provenance.Trials); trials > 1 != c.chooses {
			t.Errorf("%d rows give %d trials", c.rows, trials)
		}
	}
}
