package train_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/control/dryrun"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/allocs"
	"github.com/edgerule/edgerule/internal/train"
)

// The indices of the site's samples, and the first of the four days that are scored.
const (
	siteSampleIndex, carSampleIndex = 3, 4
	siteTestFrom                    = "2024-06-06"
)

// siteRun is a backtest of a variant of the example.
type siteRun struct {
	result
	data, sessions rows
}

// trainSite returns the example's model from the spec alone, without the sections that drop matches and with more.
func trainSite(t *testing.T, drop, more string, sets ...string) (*model.Model, error) {
	t.Helper()
	text, err := os.ReadFile(examples + "whole-site.toml")
	must(t, err)
	text = regexp.MustCompile(`(?m)^\[(`+drop+`)\][^\[]*`).ReplaceAll(text, nil)
	path := filepath.Join(t.TempDir(), "site.toml")
	must(t, os.WriteFile(path, append(text, more...), 0o600))
	return train.Train(t.Context(), path, nil, train.Options{Set: append([]string{"schedule.step_minutes=60", "data.test_from=" + siteTestFrom}, sets...)})
}

func runSite(t *testing.T, drop, more string, sets ...string) siteRun {
	t.Helper()
	m, err := trainSite(t, drop, more, sets...)
	must(t, err)
	run := siteRun{data: sampleRows(t, siteSampleIndex, 9*24, "--start=2024-06-01"), sessions: sampleRows(t, carSampleIndex, 9, "--start=2024-06-01")}
	run.result = evaluate(t, m, run.data.save(t)+" "+run.sessions.save(t))
	return run
}

// hours returns each scored hour's start, and its values from the data and the decisions by column.
func (r siteRun) hours() (starts []string, values []map[string]float64) {
	lines := strings.Fields(r.decisions)
	header := slices.Concat(r.data[0], strings.Split(lines[0], ","))
	for i, row := range r.data[len(r.data)-len(lines)+1:] {
		hour := map[string]float64{}
		for column, cell := range slices.Concat(row, strings.Split(lines[i+1], ",")) {
			hour[header[column]] = number(cell)
		}
		starts = append(starts, row[0])
		values = append(values, hour)
	}
	return starts, values
}

func siteGridKW(v map[string]float64) float64 {
	return v["load_kw"] + v["car_kw"] + v["tank_kw"] + v["charge_kw"] - v["discharge_kw"] - v["shed_kw"] - v["pv_kw"] + v["curtailed_kw"]
}

// checkPhysics runs the decisions through the example's site, and returns their bill.
func (r siteRun) checkPhysics(t *testing.T, inverterKW, importKW, exportKW float64) (bill float64) {
	t.Helper()
	const tolerance = 1e-3
	storedKWh, shedKWh, heatKWh := 5.0, 2.0, 5.0
	starts, hours := r.hours()
	for i, v := range hours {
		within := func(what string, value, low, high float64) {
			t.Helper()
			if !(value >= low-tolerance && value <= high+tolerance) {
				t.Fatalf("%s: %s is %v, outside %v to %v: %v", starts[i], what, value, low, high, v)
			}
		}
		storedKWh += 0.95*v["charge_kw"] - v["discharge_kw"]/0.95
		shedKWh -= 0.95*min(0, v["shed_kw"]) + max(0, v["shed_kw"])/0.95
		heatKWh += v["tank_kw"] - v["hot_water_kw"]
		gridKW := siteGridKW(v)
		// A slot's mean hides the losses of a battery that turned around within it.
		_, hasBattery := v["soc_percent"]
		if hasBattery {
			within("the reported charge", v["soc_percent"]/10, storedKWh-0.05, storedKWh)
			storedKWh = v["soc_percent"] / 10
		}
		within("the charge", storedKWh, 1, 10)
		within("the shed's charge", shedKWh, 0, 4)
		within("the heat", heatKWh, 0, 10)
		within("the heater's power", v["tank_kw"], 0, 3)
		within("the car's power", v["car_kw"], 0, 7.4)
		within("the curtailed power", v["curtailed_kw"], 0, v["pv_kw"])
		within("the inverter's flow", v["pv_kw"]-v["curtailed_kw"]+v["discharge_kw"]-v["charge_kw"], -inverterKW, inverterKW)
		within("the grid power", gridKW, -exportKW, importKW)
		bill += max(gridKW, 0)*v["import_price"] + min(gridKW, 0)*v["export_price"]
	}
	return bill
}

// checkSessions requires that the car gets each need while it is there, and no more.
func (r siteRun) checkSessions(t *testing.T) {
	t.Helper()
	starts, hours := r.hours()
	checked := 0
	for _, session := range r.sessions[1:] {
		if session[0] < starts[0] || session[1] > starts[len(starts)-1] {
			continue
		}
		kWh := 0.0
		for i, start := range starts {
			if start >= session[0] && start < session[1] {
				kWh += hours[i]["car_kw"]
			}
		}
		if math.Abs(kWh-number(session[2])) > 1e-3 {
			t.Errorf("the car got %v kWh in %v", kWh, session)
		}
		checked++
	}
	if checked == 0 {
		t.Error("the car never came")
	}
}

func TestAWholeSiteKeepsItsLimitsAndItsAccounts(t *testing.T) {
	const shed = "[extra_battery]\nname = \"shed\"\ncapacity_kwh = 4\ncharge_kw = 2\ndischarge_kw = 2\n"
	none := math.Inf(1)
	for name, c := range map[string]struct {
		drop, more                     string
		sets                           []string
		inverterKW, importKW, exportKW float64
	}{
		"the example":       {"", "", nil, 7, none, none},
		"no battery":        {"battery", "", nil, 7, none, none},
		"two batteries":     {"", shed, nil, 7, none, none},
		"a small inverter":  {"solar", "", []string{"inverter.limit_kw=2"}, 2, none, none},
		"a weak grid":       {"", "", []string{"grid.import_limit_kw=4", "grid.export_limit_kw=0.5"}, 7, 4, 0.5},
		"an on-off heater":  {"", "", []string{"tank.min_kw=3", "car.min_kw=4.2"}, 7, none, none},
		"another's charger": {"", "", []string{"car.controlled=false"}, 7, none, none},
	} {
		t.Run(name, func(t *testing.T) {
			r := runSite(t, c.drop, c.more, c.sets...)
			bill := r.checkPhysics(t, c.inverterKW, c.importKW, c.exportKW)
			r.checkSessions(t)
			saved := 0.0
			for _, a := range r.Assets {
				saved += a.Saved
			}
			unmanaged := r.Policies["no_battery"].Cost
			if math.Abs(bill-r.Policies["rule"].Cost) > 1e-6 || math.Abs(unmanaged-saved-bill) > 1e-6 || r.FallbackSlots > 0 {
				t.Errorf("the decisions cost %v, and the summary says %+v and %+v", bill, r.Policies, r.Assets)
			}
			if bill >= unmanaged || bill < r.Policies["foresight"].Cost {
				t.Errorf("the bill is not between foresight's and that of no control: %+v", r.Policies)
			}
		})
	}
}

func TestASiteExportsNothingAtANegativePrice(t *testing.T) {
	r := runSite(t, "", "", "tariff.export.fixed_per_kwh=-1")
	starts, hours := r.hours()
	curtailedKWh := 0.0
	for i, v := range hours {
		curtailedKWh += v["curtailed_kw"]
		if siteGridKW(v) < -1e-3 {
			t.Errorf("%s: %v kW are exported", starts[i], -siteGridKW(v))
		}
	}
	if curtailedKWh == 0 {
		t.Error("there was never a surplus")
	}
}

func TestSolarPowerThatIsKnownAfterwardsIsCurtailedInEveryPartOfASlot(t *testing.T) {
	r := runSite(t, "", "", "series.solar.known=afterwards", "tank.min_kw=3", "solar.peak_kw=1")
	starts, hours := r.hours()
	for i, v := range hours {
		if v["pv_kw"]-v["curtailed_kw"] > 1.001 {
			t.Errorf("%s: the panels give more than their setpoint can allow: %v", starts[i], v)
		}
	}
}

func TestAPeaksPriceSpreadsACarsCharge(t *testing.T) {
	peakKW := func(sets ...string) (kW float64) {
		r := runSite(t, "battery", "", append(sets, "series.solar.scale=0.1")...)
		r.checkSessions(t)
		_, hours := r.hours()
		for _, v := range hours {
			kW = max(kW, siteGridKW(v))
		}
		return kW
	}
	free, priced := peakKW(), peakKW("tariff.peak_per_kw=10")
	if priced > 0.7*free {
		t.Errorf("the peak is %.1f kW with a price, and %.1f kW without", priced, free)
	}
}

func TestAnImpossibleAssetIsNamed(t *testing.T) {
	for set, want := range map[string]string{
		"car.max_kw=0":              "car.max_kw",
		"car.min_kw=9":              "car.min_kw",
		"car.target_soc_percent=80": "capacity_kwh",
		"car.name=tank":             "two assets",
		"car.name=a/b":              "car.name",
		"tank.max_c=40":             "tank.max_c",
		"tank.cop=nan":              "tank.cop",
		"tank.draws=load":           "series",
		"tank.draws=bath":           "tank.draws",
		"solar.peak_kw=-1":          "solar.peak_kw",
		"inverter.limit_kw=0":       "inverter.limit_kw",
	} {
		_, err := trainSite(t, "", "", set)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, which lacks %q", set, err, want)
		}
	}
}

func TestASitesPlanAllocatesNothing(t *testing.T) {
	for _, set := range []string{"tariff.peak_per_kw=0", "tariff.peak_per_kw=5", "tariff.export.fixed_per_kwh=0.3"} {
		m, err := trainSite(t, "", "", set, "schedule.horizon_hours=12")
		must(t, err)
		run, err := dryrun.New(m)
		must(t, err)
		allocations := allocs.Count(func() {
			for range 4 {
				_, err := run.Decide()
				must(t, err)
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", set, allocations)
		}
	}
}
