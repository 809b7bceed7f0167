package sample

import (
	"testing"
	"time"
)

func TestTheSiteGivesEachAssetWorkToDo(t *testing.T) {
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, step := range []time.Duration{time.Hour, 15 * time.Minute} {
		site := NewSite(start, step, 0)
		var hotWaterKWh, paidToExportHours, clippedHours float64
		for range 366 * 24 * time.Hour / step {
			row := site.Next()
			hotWaterKWh += row.HotWaterKW * step.Hours()
			if row.ExportPrice < 0 && row.SolarKW > row.LoadKW {
				paidToExportHours += step.Hours()
			}
			if row.SolarKW > 7 {
				clippedHours += step.Hours()
			}
		}
		if hotWaterKWh < 1500 || hotWaterKWh > 3000 || paidToExportHours < 100 || clippedHours < 20 {
			t.Errorf("a year has %.0f kWh of hot water, %.0f h of surplus at a negative price and %.0f h above 7 kW", hotWaterKWh, paidToExportHours, clippedHours)
		}

		car := NewCar(start, step, 0)
		left := start
		for range 2000 {
			s := car.Next()
			if !s.PlugIn.After(left) || s.EnergyKWh > 7.4*s.Leave.Sub(s.PlugIn).Hours() || s.Leave.Sub(start)%step != 0 {
				t.Fatalf("after %v comes %+v", left, s)
			}
			left = s.Leave
		}
	}
}
