package statistics

import (
	"slices"
	"testing"
)

func TestASilenceIsAnOutageOnlyIfEnergyWasMissed(t *testing.T) {
	const silent = -1
	for name, c := range map[string]struct {
		meter, load []float64
		lost        []int64
	}{
		"a night":              {[]float64{4, 1, silent, silent, 0.5, 2}, []float64{1, 1, 1, 1, 1, 1}, nil},
		"a cloudy morning":     {[]float64{1, 4, silent, silent, 0.3, 0.1}, []float64{1, 1, 1, 1, 1, 1}, nil},
		"a jump":               {[]float64{1, 2, silent, silent, 6, 2}, []float64{3, 3, 1, 1, 7, 3}, []int64{2, 3, 4}},
		"a meter added later":  {[]float64{silent, silent, silent, 0, 2}, []float64{1, -2, 1, 1, 1}, []int64{0, 1, 2, 3}},
		"panels added later":   {[]float64{silent, silent, silent, 0, 2}, []float64{1, 1, 1, 1, 1}, nil},
		"a meter that died":    {[]float64{1, 2, silent, silent}, []float64{1, 1, -2, 1}, []int64{2, 3}},
		"one that never spoke": {[]float64{silent, silent}, []float64{-1, 1}, nil},
	} {
		meter, load := hours{}, hours{}
		for i, kWh := range c.meter {
			load[int64(i)*hourSeconds] = c.load[i]
			if kWh != silent {
				meter[int64(i)*hourSeconds] = kWh
			}
		}
		var lost []int64
		for _, start := range meter.outages(load) {
			lost = append(lost, start/hourSeconds)
		}
		if !slices.Equal(lost, c.lost) {
			t.Errorf("%s loses the hours %v, want %v", name, lost, c.lost)
		}
	}
}
