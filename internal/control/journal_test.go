package control_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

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
