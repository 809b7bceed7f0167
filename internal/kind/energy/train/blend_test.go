package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/features"
)

// coupledZones has three zones whose prices follow the French load less the German wind, and nothing else.
func coupledZones() rows {
	random := rand.New(rand.NewPCG(1, 0))
	zones := []string{"FR", "DE", "BE"}
	table := rows{{"time"}}
	for _, zone := range zones {
		table[0] = append(table[0], zone+"_Price_DA", zone+"_Load_DA", zone+"_Sol_DA", zone+"_Won_DA")
	}
	var drivers [9]float64
	start := time.Date(2022, time.May, 1, 0, 0, 0, 0, time.UTC)
	for hour := range 71 * 24 {
		for i := range drivers {
			drivers[i] = 0.8*drivers[i] + random.NormFloat64()
		}
		row := []string{start.Add(time.Duration(hour) * time.Hour).Format(time.RFC3339)}
		for zone := range zones {
			row = append(row, fmt.Sprint(100+10*(drivers[0]-drivers[5])+random.NormFloat64()))
			for _, value := range drivers[3*zone:][:3] {
				row = append(row, fmt.Sprint(5000+100*value))
			}
		}
		table = append(table, row)
	}
	return table
}

func TestTheBlendFindsTheSeriesThatMoveThePrice(t *testing.T) {
	data := coupledZones().save(t)
	m, _ := trainModel(t, "neighbours-battery.toml", data, "train.method=forecast")
	r := m.Parts().Recipe.(*features.HourPrices)
	if len(r.Peers) != 2 || len(r.Context) != 9 {
		t.Fatalf("the peers are %v, and the context %v", r.Peers, r.Context)
	}
	for i, scaled := range r.Context {
		want := map[string]float64{"fr_load": math.Sqrt2 / 2, "de_wind": -math.Sqrt2 / 2}[scaled.Name]
		if !(math.Abs(float64(r.Weights[i])-want) < 0.1) {
			t.Errorf("%s has the weight %v, want %.2f", scaled.Name, r.Weights[i], want)
		}
	}
	captured := evaluate(t, m, data).Policies["rule"].CapturedPercent
	if captured < 95 {
		t.Errorf("the rule earns %.1f %% of what is possible", captured)
	}
}
