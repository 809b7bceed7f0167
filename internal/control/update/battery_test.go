package update_test

import (
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/dryrun"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

// overflowing returns good with a unit that overflows on view's inputs, and on no made-up ones.
func overflowing(t *testing.T, good *model.Model, view series.View) *model.Model {
	parts := good.Parts()
	shape := parts.Recipe.Shape()
	for i := range 2 * shape.Inputs {
		parts.Predictor = network.New(shape.Inputs, 1, shape.Outputs, network.ReLU, false)
		parts.HalfPrecision = false
		parts.Predictor.HiddenWeights[i/2] = float32(1-2*(i%2)) * 1e30
		for j := range parts.Predictor.OutputWeights {
			parts.Predictor.OutputWeights[j] = 1e30 * float32(1-2*(j%2))
		}
		bad, err := model.New(parts)
		field.Must(t, err)
		rule, _ := energy.NewRule(bad)
		if rule.Plan(&battery.Plan{}, view, battery.State{SocPercent: 50, Limits: battery.NoLimits()}) == nil {
			continue
		}
		run, err := dryrun.New(bad)
		for day := 0; err == nil && day < 16; day++ {
			_, err = run.Decide()
		}
		if err == nil {
			return bad
		}
	}
	t.Fatal("no feature tells the site's inputs from made-up ones")
	return nil
}

func TestAHomeKeepsItsGridLimits(t *testing.T) {
	home := func(set ...string) *model.Model {
		m, err := train.Train(t.Context(), "../../../examples/home-battery.toml", nil, train.Options{Set: set})
		field.Must(t, err)
		return m
	}
	first := home("grid.import_limit_kw=10", "grid.export_from_battery=false")
	r := start(t, first)
	r.Give(simulate.Reading(message.Soc, 50))
	r.expect(r.Sign(home("grid.export_from_battery=false"), signed.Order{}), protocol.Refused, "grid.import_limit_kw", first)
	r.expect(r.Sign(home("grid.import_limit_kw=10"), signed.Order{}), protocol.Refused, "grid.export_from_battery", first)
	r.install(home("grid.import_limit_kw=8", "grid.export_from_battery=false"))
}

func TestABatteryGoesBackToTheModelThatCanPlan(t *testing.T) {
	data, err := models.Sample(t.TempDir(), "market", 24*60)
	field.Must(t, err)
	good, history, err := models.Train(t.Context(), "../../../examples/market-battery.toml", data, "train.method=forecast", "train.epochs=1")
	field.Must(t, err)
	now := good.Parts().Provenance.To.Add(-36 * time.Hour)
	bad := overflowing(t, good, history.AsOf(now))
	f := field.New(t, now)
	r := rig{f, f.Start("site1", good), t}
	parts, err := remote.Select(good, history, now)
	field.Must(t, err)
	r.GiveSeries(parts...)
	r.Give(simulate.Reading(message.Soc, 50))

	r.expect(r.Sign(bad, signed.Order{}), protocol.Refused, "trial on the site's inputs", good)

	// With the trial waived, it is the first real decision that fails.
	r.Give(message.Message{Topic: protocol.UpdateModelTopic, Payload: r.Sign(bad, signed.Order{SiteChanged: true})})
	r.Await("a plan after the rollback", func(s protocol.Status) bool {
		return s.Alarms[protocol.UpdateKey] != "" && s.Model == good.ID() && s.Setpoint.Source == "plan"
	})
	r.alarmed("could not decide")
	r.Stop()
	failed := 0
	for _, record := range simulate.Log(t, r.Config.Controller.StateDir) {
		if record.Model == bad.ID() {
			failed++
		}
	}
	if matched := simulate.Replay(t, r.Config.Controller.StateDir); failed != 1 || matched < 3 {
		t.Errorf("the bad model made %d decisions, and %d of all match in a replay", failed, matched)
	}
}
