package control_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

func TestTheSettingsSurviveTheLossOfTheDatabase(t *testing.T) {
	r := running(t, control.Options{}, dearHour, 90)
	r.Send(message.Reserve, "60")
	r.Send(message.DischargeLimit, "1000")
	r.Send(message.Override, `{"power_w": 4000, "duration_s": 600}`)
	r.Kill()
	if err := os.Remove(filepath.Join(r.Options.StateDir, "log.db")); err != nil {
		t.Fatal(err)
	}
	r.Start()
	r.SendAll(soc(90))
	wantSetpoint(t, r, 1000, "override", "")
	if reserve := r.Status().Inputs.MinSocPercent; reserve == nil || *reserve != 60 {
		t.Fatalf("the reserve is %v", reserve)
	}
}

func TestADamagedDecisionCostsNoOther(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	r.Send(message.Override, `{"power_w": 1234, "duration_s": 600}`)
	r.Send(message.Override, "none")
	r.Kill()
	logged := len(r.Log())
	path := filepath.Join(r.Options.StateDir, "log.db")
	database, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, bytes.ReplaceAll(database, []byte(`"source":"override"`), []byte(`"source":"overridd"`)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	if matched := simulate.Replay(t, r.Options.StateDir); matched != logged-1 {
		t.Errorf("%d of %d decisions replay", matched, logged)
	}
	r.Start()
	wantAlarm(t, r, "log_damaged", true)
	r.SendAll(soc(50))
	wantSetpoint(t, r, fillW, "plan", "")
}

func TestDamageUnderARunningControllerIsRepairedFromItsMemory(t *testing.T) {
	r := running(t, control.Options{}, cheapHour, 50)
	if err := os.Truncate(filepath.Join(r.Options.StateDir, "log.db"), 8192); err != nil {
		t.Fatal(err)
	}
	r.Send(message.Override, `{"power_w": 1000, "duration_s": 600}`)
	wantAlarm(t, r, "log_damaged", true)
	if log := r.Log(); !r.Setpoint().Logged || log[len(log)-1].ID != r.Setpoint().DecisionID {
		t.Fatalf("the setpoint is %+v, and the new log %+v", r.Setpoint(), log)
	}
	r.Send(message.Override, "none")
	r.Kill()
	r.Start()
	r.SendAll(soc(50))
	wantSetpoint(t, r, fillW, "plan", "")
}

func TestTheControllerGoesOnAsBeforeWhenItsClockComesBack(t *testing.T) {
	const week, year = 7 * 24 * time.Hour, 365 * 24 * time.Hour
	for _, test := range []struct {
		name                      string
		ahead                     time.Duration
		restartAhead, restartBack bool
	}{
		{"running", 9 * year, false, false},
		{"wrong from a start", 5 * week, true, false},
		{"right again from a start", 2 * year, true, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := runningHome(t, midnight.Add(7*time.Hour), 0, 3, 0, "tariff.peak_per_kw=5")
			r.Send(message.ChargeLimit, "0")
			r.SendSeries("load", midnight.AddDate(0, 0, -60), time.Hour, make([]float64, 60*24)...)
			run := func(d time.Duration, loadKW float64) {
				for range d / (3 * time.Minute) {
					r.Wait(3*time.Minute, readings(0, loadKW, 0)...)
				}
			}
			jump := func(by time.Duration, restart bool) {
				if restart {
					r.Kill()
				}
				r.Clock.Jump(r.Clock.Time().Add(by))
				if restart {
					r.Start()
				}
			}
			run(30*time.Minute, 3)
			run(30*time.Minute, 1)
			before, log := *r.Status().Savings, r.Log()
			jump(test.ahead, test.restartAhead)
			run(2*time.Hour, 1)
			jump(-test.ahead, test.restartBack)
			run(6*time.Minute, 1)

			if got := r.Setpoint(); got.Source != "plan" || r.Status().Alarms["clock"] != "" {
				t.Errorf("the setpoint is %+v", got)
			}
			if after := r.Status().Savings; before.PeakW < 2999 || after.PeakW != before.PeakW {
				t.Errorf("the savings were %+v, and are %+v", before, after)
			}
			points, err := r.Store().Points("load", math.MinInt64, midnight.Unix())
			if err != nil || len(points) != 60*24 || r.Log()[0].ID != log[0].ID {
				t.Errorf("%d old loads are left, and the log starts with %v: %v", len(points), r.Log()[0].Time, err)
			}
		})
	}
}
