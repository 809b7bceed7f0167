package driver_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
)

// shed is a site whose further battery has a band of 10 to 90 %, and a sensor that may be wrong. It starts in the cheap hours.
type shed struct {
	*house
	highest float64
}

func newShed(t *testing.T, percent float64) *shed {
	h := emptyHouse(t, control.Options{}, at(2), extraPart, "extra_battery.soc_max_percent=90")
	h.loadW = 1500
	h.shedPercent = percent
	h.silent = []string{"in/shed/soc"}
	return &shed{house: h}
}

func (s *shed) run(duration time.Duration, sensor func(percent float64) float64) {
	send := func() {
		s.Send("in/shed/soc", fmt.Sprint(sensor(s.shedPercent)))
		s.highest = max(s.highest, s.shedPercent)
	}
	send()
	s.house.run(duration, send)
}

func TestAFurtherBatterysJumpIsNotBelieved(t *testing.T) {
	s := newShed(t, 60)
	s.run(10*time.Minute, honest)
	s.run(30*time.Minute, func(float64) float64 { return 0 })
	s.want("shed", 0, "fallback", "to 0 %, which the energy that flowed does not explain")
	wantAlarm(t, s.Rig, "input_shed", true)
	if measured := s.asset("shed").Measured; measured.SocPercent != nil {
		t.Errorf("the setpoint passes on %v %%", *measured.SocPercent)
	}
	s.run(time.Minute, honest)
	wantAlarm(t, s.Rig, "input_shed", false)

	s.shedPercent = 30 // a recalibration
	s.run(5*time.Minute, honest)
	wantAlarm(t, s.Rig, "input_shed", true)
	s.run(6*time.Minute, honest)
	wantAlarm(t, s.Rig, "input_shed", false)
	simulate.Replay(t, s.Options.StateDir)
}

func TestAFurtherBatterysWrongChargeNeverLeadsFarOutOfTheBand(t *testing.T) {
	for name, sensor := range map[string]func(float64) float64{
		"frozen from the start": func(float64) float64 { return 33 },
		"a fraction":            func(percent float64) float64 { return percent / 100 },
	} {
		s := newShed(t, 89)
		s.run(time.Hour, sensor)
		s.Kill()
		s.Start()
		s.run(2*time.Hour, sensor)
		if s.highest >= 95 || s.Status().Alarms["input_shed"] == "" {
			t.Errorf("%s: the charge reached %.1f %%, with the alarms %q", name, s.highest, s.Status().Alarms)
		}
		simulate.Replay(t, s.Options.StateDir)
	}
}

func TestAProbeFindsThatAFurtherBatterysSensorMovesAgain(t *testing.T) {
	s := newShed(t, 20)
	s.run(10*time.Minute, honest)
	frozen := s.shedPercent
	s.run(45*time.Minute, func(float64) float64 { return frozen })
	wantAlarm(t, s.Rig, "input_shed", true)
	lost := s.shedPercent - frozen
	s.run(time.Hour, func(percent float64) float64 { return percent - lost })
	wantAlarm(t, s.Rig, "input_shed", false)
}
