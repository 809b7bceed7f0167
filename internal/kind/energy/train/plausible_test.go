package train_test

import (
	"math"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/train"
)

func TestOneAbsurdReadingDoesNotMoveTheBill(t *testing.T) {
	data := household(t)
	m, _ := trainModel(t, homeSpec, "", "schedule.step_minutes=60")
	clean := evaluate(t, m, data.save(t)).Policies["no_battery"].CostPerDay
	for _, blip := range []string{"16000", "65.5", "-1190000", "-3"} {
		spoilt := data.change(loadColumn, "2022-05-05T12", "2022-05-05T13", always(blip)).save(t)
		if got := evaluate(t, m, spoilt).Policies["no_battery"].CostPerDay; math.Abs(got-clean) > 0.1*math.Abs(clean) {
			t.Errorf("with one load of %s kW a day costs %v, and without it %v", blip, got, clean)
		}
		if _, said := trainModel(t, homeSpec, spoilt, "schedule.step_minutes=60", "data.test_from=2022-04-10"); !strings.Contains(said, "load: left out 1 value") {
			t.Errorf("of %s kW, training said %q", blip, said)
		}
	}
}

func TestFilesPassThePriceChecksOfLiveInput(t *testing.T) {
	for value, warning := range map[string]string{"0": "every price is exactly 0", "9000": "times its usual level for all of 2024-11-20"} {
		data := market(t).change(1, "2024-11-19T23", "2024-11-21T01", always(value)).save(t)
		if _, said := trainModel(t, "market-battery.toml", data, "train.method=forecast"); !strings.Contains(said, warning) {
			t.Errorf("of a day at %s, training said %q", value, said)
		}
	}
}

func TestANetLoadBesideSolarPowerIsRefused(t *testing.T) {
	data := household(t).change(loadColumn, "2022-04-01", "2022-04-12", always("-0.5")).save(t)
	_, err := train.Train(t.Context(), examples+homeSpec, []string{data}, train.Options{})
	if err == nil || !strings.Contains(err.Error(), "net load") {
		t.Errorf("training says %v", err)
	}
}
