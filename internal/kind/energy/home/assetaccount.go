package home

import (
	"math"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

// AssetFlow is the mean power that an asset added to the import, and what it would have added without a controller.
type AssetFlow struct {
	PowerW     float64 `json:"power_w"`
	UnmanagedW float64 `json:"unmanaged_w"`
	// UnmetKWh is what a car has left without, but would have had by then. That is no saving.
	UnmetKWh float64 `json:"unmet_kwh,omitempty"`
}

// AssetAccount is an asset's savings so far. PeakW is the billing period's highest import without them.
type AssetAccount struct {
	Saved float64 `json:"saved"`
	PeakW float64 `json:"peak_w,omitempty"`
}

// addAssets takes flows into the slot's means. They lasted for the latest so many of its seconds.
func (f *Flow) addAssets(flows []AssetFlow, seconds float64) {
	if len(f.Assets) != len(flows) {
		f.Assets = make([]AssetFlow, len(flows))
	}
	share := seconds / max(f.Seconds, 1)
	for i, flow := range flows {
		mean := &f.Assets[i]
		mean.PowerW += share * (flow.PowerW - mean.PowerW)
		mean.UnmanagedW += share * (flow.UnmanagedW - mean.UnmanagedW)
		mean.UnmetKWh += flow.UnmetKWh
	}
}

// SolarW returns the mean solar power from from up to to, before curtailment. It is NaN if the view does not know it.
func (s *Site) SolarW(view series.View, from, to int64) float64 {
	if s.Watts[SolarSeries] == 0 {
		return 0
	}
	var value [1]float64
	if view.Read(value[:], SolarSeries, []int64{from, to}) > 0 {
		return s.MissingValue(SolarSeries, view, from)
	}
	return s.Watts[SolarSeries] * value[0]
}

// AddedW returns what the assets, with a power each, and the inverter's limit add to the
// import while the panels could give solarW and the first battery gives batteryW.
func (s *Site) AddedW(powersW []float64, solarW, batteryW float64) (addedW, lostW float64) {
	curtailedW := 0.0
	for i, powerW := range powersW {
		info := s.Assets[i].Info()
		switch {
		case info.Curtails:
			curtailedW += powerW
			continue
		case info.BehindInverter:
			batteryW -= powerW
		}
		addedW += powerW
	}
	lostW = curtailedW
	if !math.IsNaN(solarW) {
		lostW = max(curtailedW, min(solarW, solarW+batteryW-s.InverterW))
	}
	return addedW + lostW, lostW
}

// settleAssets counts what each asset saved in a slot. It starts from a site without a controller or a first
// battery, and gives one asset after the other its real power. Bill prices a grid power, and raises a peak.
func (a *Account) settleAssets(s *Site, flows []AssetFlow, netW, solarW, importPrice float64, bill func(peakW *float64, gridW float64) float64) map[string]protocol.AssetSettlement {
	if len(flows) == 0 {
		return nil
	}
	if a.Assets == nil {
		a.Assets = map[string]AssetAccount{}
	}
	powersW := make([]float64, len(flows))
	for i, flow := range flows {
		powersW[i] = flow.UnmanagedW
	}
	bills := make([]float64, len(flows)+1)
	for i, flow := range flows {
		name := s.Assets[i].Info().Name
		account := a.Assets[name]
		addedW, _ := s.AddedW(powersW, solarW, 0)
		bills[i] = bill(&account.PeakW, netW+addedW)
		a.Assets[name] = account
		powersW[i] = flow.PowerW
	}
	addedW, _ := s.AddedW(powersW, solarW, 0)
	bills[len(flows)] = bill(new(a.PeaksW.NoBattery), netW+addedW)

	settlements := map[string]protocol.AssetSettlement{}
	for i, flow := range flows {
		info := s.Assets[i].Info()
		saved := bills[i] - bills[i+1] - flow.UnmetKWh*importPrice/1000
		if math.IsNaN(saved) {
			continue
		}
		account := a.Assets[info.Name]
		account.Saved += saved
		a.Assets[info.Name] = account
		settlements[info.Name] = protocol.AssetSettlement{Sort: info.Sort, PowerW: info.Reported(flow.PowerW), Saved: saved}
	}
	return settlements
}

// addFlows completes a whole site's settlement with what its report draws.
func (s *Site) addFlows(settlement *protocol.Settlement, powersW []float64, solarW, batteryW float64) {
	if !s.IsWhole() {
		return
	}
	if !math.IsNaN(solarW) {
		settlement.SolarW = solarW
		_, settlement.CurtailedW = s.AddedW(powersW, solarW, batteryW)
	}
	if !s.Battery.Absent {
		settlement.BatteryW = new(batteryW)
	}
}
