package update_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/simulate/field"
	"github.com/edgerule/edgerule/runtime/message"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

type rig struct {
	*field.Field
	*field.Site
	t *testing.T
}

func start(t *testing.T, m *model.Model) rig {
	f := field.New(t, noon)
	return rig{f, f.Start("site1", m), t}
}

func (r rig) Start() { r.Site.Start() }

func batteryModel(t *testing.T, set ...string) *model.Model {
	return simulate.Solver(t, simulate.PublishedPricesSpec, set...)
}

func startBattery(t *testing.T) rig {
	r := start(t, batteryModel(t))
	prices := remote.Part{Name: "price"}
	for hour := int64(-48); hour < 48; hour++ {
		at := noon.Unix() + 3600*hour
		prices.Points = append(prices.Points, series.Point{Start: at, End: at + 3600, Value: float64(100 + hour%7*10)})
	}
	r.GiveSeries(prices)
	r.Give(simulate.Reading(message.Soc, 50))
	return r
}

// expect pushes file, and checks the outcome, its reason, and which model runs afterwards.
func (r rig) expect(file []byte, outcome protocol.UpdateOutcome, reason string, running *model.Model) {
	r.t.Helper()
	result, err := remote.Push(r.t.Context(), r.Broker, "site1", file)
	field.Must(r.t, err)
	if result.Outcome != outcome || !strings.Contains(result.Reason, reason) || result.Model != running.ID() {
		r.t.Errorf("got %+v, want %s for %q with model %s", result, outcome, reason, running.ID())
	}
	r.runs(running)
}

func (r rig) install(m *model.Model) {
	r.t.Helper()
	r.expect(r.Sign(m, signed.Order{}), protocol.Installed, "", m)
}

func (r rig) runs(m *model.Model) {
	r.t.Helper()
	if status := r.Status(); status.Model != m.ID() {
		r.t.Fatalf("model %s runs, want %s: %+v", status.Model, m.ID(), status.Alarms)
	}
}

func (r rig) detail() protocol.UpdateDetail {
	return r.Status().Details[protocol.UpdateKey].(protocol.UpdateDetail)
}

func (r rig) alarmed(text string) {
	r.t.Helper()
	if alarm := r.Status().Alarms[protocol.UpdateKey]; !strings.Contains(alarm, text) || text == "" && alarm != "" {
		r.t.Errorf("the alarm is %q, want %q", alarm, text)
	}
}

func (r rig) path(name string) string {
	return filepath.Join(r.Config.Controller.StateDir, "updates", name)
}

func request(id int, context string) message.Message {
	return message.Message{Topic: message.Request, Payload: fmt.Appendf(nil, `{"id":%d,"context":%s}`, id, context)}
}

func TestBadFilesAreRefusedAndTheRunningModelStays(t *testing.T) {
	r := startBattery(t)
	older := batteryModel(t, "battery.wear_per_mwh=3")
	running := batteryModel(t, "battery.wear_per_mwh=4")
	next := batteryModel(t, "battery.wear_per_mwh=5")
	olderFile := r.Sign(older, signed.Order{})
	r.expect(olderFile, protocol.Installed, "", older)
	r.install(running)

	good := r.Sign(next, signed.Order{})
	otherKey, _ := field.NewKey(t)
	foreign, err := signed.Sign(otherKey, signed.Order{SignedAt: noon.Add(time.Hour)}, next)
	field.Must(t, err)
	unfit := func(set ...string) []byte { return r.Sign(batteryModel(t, set...), signed.Order{}) }
	absurd := next.Parts()
	absurd.Recipe = &recipe.Context{Centers: slices.Repeat([]float64{1e20}, 24), Scales: make([]float64, 24)}
	absurd.Predictor = network.New(1, 0, 24, network.ReLU, true)
	undecided, err := model.New(absurd)
	field.Must(t, err)
	for reason, file := range map[string][]byte{
		"not signed":                       next.Bytes(),
		"does not trust":                   foreign,
		"its signature does not match":     bytes.Replace(good, []byte("2026"), []byte("2027"), 1),
		"not the one that was signed":      bytes.Replace(good, []byte("wear_per_mwh = 5"), []byte("wear_per_mwh = 6"), 1),
		"were signed":                      append(slices.Clone(good), 0),
		"truncated: it has":                good[:len(good)-1],
		"truncated: its signature":         good[:100],
		"replay":                           olderFile,
		"newer than this program":          bytes.Replace(good, []byte("signed 1"), []byte("signed 2"), 1),
		"other sites":                      r.Sign(next, signed.Order{Sites: []string{"site2"}}),
		"one of the two clocks":            r.Sign(next, signed.Order{SignedAt: noon.AddDate(1, 0, 0)}),
		"of the kind inventory":            r.Sign(field.Bakery(t, 1, nil), signed.Order{SiteChanged: true}),
		"in EUR/kWh":                       r.Sign(batteryModel(t, "series.price.unit=EUR/kWh"), signed.Order{SiteChanged: true}),
		"of 2000 kWh":                      unfit("battery.capacity_kwh=2000"),
		"of 5 kWh":                         unfit("battery.capacity_kwh=5"),
		"it charges with up to 6 kW":       unfit("battery.charge_kw=6"),
		"it discharges with up to 6 kW":    unfit("battery.discharge_kw=6"),
		"within 5 to 90 %":                 unfit("battery.soc_min_percent=5"),
		"within 10 to 100 %":               unfit("battery.soc_max_percent=100"),
		"time zone":                        unfit("data.timezone=Europe/London"),
		"wind, which the site does not":    unfit("series.wind.known=live"),
		"trial on made-up inputs: the pre": r.Sign(undecided, signed.Order{SiteChanged: true}),
	} {
		r.expect(file, protocol.Refused, reason, running)
	}
	if setpoint := r.Status().Setpoint; setpoint.Source != "plan" {
		t.Errorf("after the refusals the setpoint is %+v", setpoint)
	}
	r.Restart()
	r.expect(olderFile, protocol.Refused, "replay", running)
	r.expect(good, protocol.Installed, "", next) // no refusal has used up its turn
	r.expect(good, protocol.Unchanged, "", next)
	if files, _ := os.ReadDir(r.path("")); len(files) != 3 {
		t.Errorf("the folder holds %v, want the ledger and two models", files)
	}
}

func TestWithoutAKeyNothingIsTaken(t *testing.T) {
	first, second := batteryModel(t), batteryModel(t, "battery.wear_per_mwh=3")
	r := start(t, first)
	r.install(second)
	keys := r.Config.TrustedKeysFile
	r.Config.TrustedKeysFile = ""
	r.Restart()
	r.alarmed("not trusted any more")
	r.expect(r.Sign(second, signed.Order{}), protocol.Refused, "trusts no key", first)
	r.Config.TrustedKeysFile = keys
	r.Restart()
	r.runs(second)
}

func TestAKeyCanBeReplaced(t *testing.T) {
	second := batteryModel(t, "battery.wear_per_mwh=3")
	r := start(t, batteryModel(t))
	r.install(second)
	key, path := field.NewKey(t)
	oldKey, _ := os.ReadFile(r.Config.TrustedKeysFile)
	newKey, _ := os.ReadFile(path + signed.PublicSuffix)
	field.Must(t, os.WriteFile(r.Config.TrustedKeysFile, append(oldKey, newKey...), 0o600))
	r.Restart()
	r.Key = key
	r.expect(r.Sign(second, signed.Order{}), protocol.Unchanged, "", second)
	r.Config.TrustedKeysFile = path + signed.PublicSuffix
	r.Restart()
	r.runs(second)
}

func TestLimitsWidenOnlyWithinTheSitesOrWhenItHasChanged(t *testing.T) {
	r := startBattery(t)
	r.install(batteryModel(t, "battery.charge_kw=3", "battery.capacity_kwh=9"))
	r.install(batteryModel(t, "battery.charge_kw=5", "battery.capacity_kwh=9"))
	r.Config.Controller.Site.ChargeW = new(5000.0)
	r.Restart()
	r.install(batteryModel(t, "battery.charge_kw=8"))
	larger := batteryModel(t, "battery.capacity_kwh=40", "battery.discharge_kw=20")
	r.expect(r.Sign(larger, signed.Order{SiteChanged: true}), protocol.Installed, "", larger)
}

func TestARollbackIsDeliberateAndCannotBeReplayed(t *testing.T) {
	first := batteryModel(t)
	second := batteryModel(t, "battery.wear_per_mwh=3")
	third := batteryModel(t, "battery.wear_per_mwh=4")
	r := start(t, first)
	r.install(second)
	thirdFile := r.Sign(third, signed.Order{})
	r.expect(thirdFile, protocol.Installed, "", third)
	back := r.Sign(nil, signed.Order{Rollback: true})
	r.expect(back, protocol.Installed, "", second)
	r.expect(back, protocol.Unchanged, "", second)
	r.expect(thirdFile, protocol.Refused, "replay", second)
	r.install(third)
	r.expect(back, protocol.Refused, "replay", third)
	r.Restart()
	r.expect(r.Sign(nil, signed.Order{Rollback: true}), protocol.Installed, "", second)
	r.expect(r.Sign(nil, signed.Order{Rollback: true}), protocol.Installed, "", first)
	r.expect(r.Sign(nil, signed.Order{Rollback: true}), protocol.Refused, "none before it", first)
}

func TestARollbackPastALostModelForgetsIt(t *testing.T) {
	first := batteryModel(t)
	lost := batteryModel(t, "battery.wear_per_mwh=3")
	r := start(t, first)
	r.install(lost)
	r.install(batteryModel(t, "battery.wear_per_mwh=4"))
	field.Must(t, os.Remove(r.path(lost.ID()+".edgerule")))
	r.expect(r.Sign(nil, signed.Order{Rollback: true}), protocol.Installed, "", first)
	if detail := r.detail(); detail.OnTrial || detail.Previous != "" {
		t.Errorf("the configured model runs, and the status says %+v", detail)
	}
	r.Restart()
	r.alarmed("")
}

func TestANewConfiguredModelTakesOver(t *testing.T) {
	first := batteryModel(t)
	pushed := batteryModel(t, "battery.wear_per_mwh=3")
	configured := batteryModel(t, "battery.wear_per_mwh=4")
	r := start(t, first)
	file := r.Sign(pushed, signed.Order{})
	r.expect(file, protocol.Installed, "", pushed)
	r.Config.Controller.Model = configured
	r.Restart()
	r.expect(file, protocol.Refused, "replay", configured)
	r.Config.Controller.Model = first
	r.Restart()
	r.runs(first)
}

func TestAModelForOtherRequestsIsRefused(t *testing.T) {
	first := field.Bakery(t, 1, nil)
	r := start(t, first)
	r.Give(request(1, `{"sun":1}`))
	for reason, m := range map[string]*model.Model{
		"does not decide on bread, cake":  field.Bakery(t, 2, nil, `inventory.items=["nuts","bolts"]`),
		"snow, which the site's requests": field.Bakery(t, 2, func(_ *model.Parts, c *recipe.Context) { c.List[0].Name = "snow" }),
		"the context lacks rain":          field.Bakery(t, 2, field.Strict),
		"not usable numbers":              field.Bakery(t, 1e20, nil),
	} {
		r.expect(r.Sign(m, signed.Order{}), protocol.Refused, reason, first)
	}
	r.install(field.Bakery(t, 2, nil, `inventory.items=["bread","buns"]`))
}

func TestAModelThatCannotDecideIsRolledBack(t *testing.T) {
	good, bad := field.Bakery(t, 2, nil), field.Bakery(t, 3, field.Strict)
	r := start(t, field.Bakery(t, 1, nil))
	r.install(good)
	file := r.Sign(bad, signed.Order{})
	r.expect(file, protocol.Installed, "", bad)
	r.Give(request(1, `{"rain":"lots"}`)) // no model can answer this
	r.expect(file, protocol.Unchanged, "", bad)
	r.CutPower()
	r.Start()
	r.runs(bad)
	r.Give(request(2, `{}`))
	r.Await("the rollback", func(s protocol.Status) bool { return s.Model == good.ID() })
	r.Restart()
	r.expect(file, protocol.Refused, "replay", good)
	r.alarmed("could not decide: the context lacks rain")
	r.install(field.Bakery(t, 4, nil))
	r.alarmed("")
}

func TestATrialEndsAfterADay(t *testing.T) {
	strict := field.Bakery(t, 3, field.Strict)
	r := start(t, field.Bakery(t, 1, nil))
	r.install(strict)
	for i, onTrial := range []bool{true, false} {
		r.Do(func(*control.Controller) { r.Clock.Advance(13 * time.Hour) })
		r.Give(request(i, `{"rain":1}`))
		if r.detail().OnTrial != onTrial {
			t.Errorf("after %d hours the detail is %+v", 13*(i+1), r.detail())
		}
	}
	for range 4 {
		r.CutPower()
		r.Start()
	}
	r.runs(strict)
}

func TestAModelThatKeepsEndingTheProcessIsRolledBack(t *testing.T) {
	first, second := batteryModel(t), batteryModel(t, "battery.wear_per_mwh=3")
	r := start(t, first)
	r.install(second)
	for range 4 {
		r.Restart()
	}
	for range 3 {
		r.runs(second)
		r.CutPower()
		r.Start()
	}
	r.runs(first)
	r.alarmed("ended abruptly 3 times")
}

// An update writes the model's file and then the ledger, each under another name first, and then removes an old model.
func TestAPowerCutAtAnyStepLeavesTheOldModelOrTheNew(t *testing.T) {
	first := batteryModel(t)
	oldest := batteryModel(t, "battery.wear_per_mwh=3")
	old := batteryModel(t, "battery.wear_per_mwh=4")
	next := batteryModel(t, "battery.wear_per_mwh=5")
	r := start(t, first)
	r.install(oldest)
	r.install(old)
	before, _ := os.ReadFile(r.path("state.json"))
	file := r.Sign(next, signed.Order{})
	r.expect(file, protocol.Installed, "", next)
	after, _ := os.ReadFile(r.path("state.json"))
	name := func(m *model.Model) string { return m.ID() + ".edgerule" }
	for _, cut := range []struct {
		step    string
		files   map[string][]byte
		running *model.Model
		again   protocol.UpdateOutcome
	}{
		{"while the model is written", map[string][]byte{"state.json": before, ".draft": next.Bytes()[:99]}, old, protocol.Installed},
		{"after the model", map[string][]byte{"state.json": before, name(next): next.Bytes()}, old, protocol.Installed},
		{"while the ledger is written", map[string][]byte{"state.json": before, name(next): next.Bytes(), ".draft": after[:99]}, old, protocol.Installed},
		{"after the ledger", map[string][]byte{"state.json": after, name(next): next.Bytes()}, next, protocol.Unchanged},
		{"and the flash loses the model", map[string][]byte{"state.json": after, name(next): next.Bytes()[:99]}, old, protocol.Refused},
		{"and the flash loses the ledger", map[string][]byte{"state.json": nil, name(next): next.Bytes()}, first, protocol.Refused},
	} {
		t.Log("cut", cut.step)
		r.Stop()
		r.Clock.Advance(time.Minute)
		field.Must(t, os.RemoveAll(r.path("")))
		field.Must(t, os.Mkdir(r.path(""), 0o700))
		cut.files[name(oldest)], cut.files[name(old)] = oldest.Bytes(), old.Bytes()
		for name, data := range cut.files {
			field.Must(t, os.WriteFile(r.path(name), data, 0o600))
		}
		r.Start()
		r.runs(cut.running)
		if _, err := os.Stat(r.path(".draft")); err == nil {
			t.Error("the draft stays")
		}
		if cut.again == protocol.Refused {
			r.alarmed("rolled back")
			r.expect(file, cut.again, "replay", cut.running)
		} else {
			r.expect(file, cut.again, "", next)
		}
	}
}

func TestAnUpdateThatCannotBeStoredIsRefused(t *testing.T) {
	first := batteryModel(t)
	r := start(t, first)
	field.Must(t, os.MkdirAll(r.path("state.json"), 0o700))
	r.expect(r.Sign(batteryModel(t, "battery.wear_per_mwh=3"), signed.Order{}), protocol.Refused, "cannot write", first)
}

func TestALargeModelTravelsInPartsAndResumes(t *testing.T) {
	large := field.Bakery(t, 2, func(p *model.Parts, _ *recipe.Context) { p.Predictor = network.New(1, 100_000, 2, network.ReLU, true) })
	r := start(t, field.Bakery(t, 1, nil))
	file := r.Sign(large, signed.Order{})
	if len(file) <= message.MaxPayload {
		t.Fatalf("the file has only %d bytes", len(file))
	}
	const sent = 900_000
	r.Give(message.Message{Topic: protocol.UpdatePartTopic, Payload: protocol.UpdatePart{ID: protocol.FileID(file), Size: len(file), Data: file[:sent]}.Encode()},
		message.Message{Topic: protocol.UpdateModelTopic, Payload: []byte("noise does not end a transfer")},
		message.Message{Topic: protocol.UpdatePartTopic, Payload: []byte("nor 1 this\n")})
	received := r.Status().Counts.Received
	r.expect(file, protocol.Installed, "", large)
	if parts, rest := r.Status().Counts.Received-received, (len(file)-sent)/signed.MaxHeaderBytes; parts > uint64(rest+10) {
		t.Errorf("%d parts were sent for the last %d", parts, rest)
	}
}

func TestAnyClientCanPublishASmallFile(t *testing.T) {
	first, second := batteryModel(t), batteryModel(t, "battery.wear_per_mwh=3")
	r := start(t, first)
	file := r.Sign(second, signed.Order{})
	r.Give(message.Message{Topic: protocol.UpdateModelTopic, Payload: file, Retained: true})
	if problems := r.Status().Problems; len(problems) != 1 || !strings.Contains(problems[0].Cause, "retained") {
		t.Errorf("a retained update gave %v", problems)
	}
	outcomes := make(chan protocol.UpdateOutcome, 8)
	client, err := mqtt.Connect(t.Context(), r.Broker, "site1", []string{protocol.UpdateResultTopic}, func(m message.Message) {
		var result protocol.UpdateResult
		if json.Unmarshal(m.Payload, &result) == nil && result.Outcome != protocol.Receiving {
			outcomes <- result.Outcome
		}
	})
	field.Must(t, err)
	defer client.Close()
	for _, try := range []struct {
		payload []byte
		want    protocol.UpdateOutcome
	}{{file[:len(file)/2], protocol.Refused}, {file, protocol.Installed}} {
		field.Must(t, client.Publish(t.Context(), message.Message{Topic: protocol.UpdateModelTopic, Payload: try.payload}))
		if outcome := <-outcomes; outcome != try.want {
			t.Errorf("got %s, want %s", outcome, try.want)
		}
	}
	r.runs(second)
}
