package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/link/mapping"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/controller"
	"github.com/edgerule/edgerule/runtime/message"
)

// The figures that docs/deployment.md gives for inverters that take a grid power.
const (
	fullPercent = 99
	probeW      = 50
	lossShare   = 0.1
)

// plant is a simulated ESS under the Victron profile and a real controller, in steps of a second and without a broker.
// Its inverter holds the grid at the setpoint, and has twice the model's 5 kW.
type plant struct {
	t          *testing.T
	mapping    *mapping.Mapping
	controller *control.Controller
	clock      *simulate.Clock

	// loadW includes unmeteredW, which the load's reading misses.
	loadW, unmeteredW, sunW, socPercent float64
	// Without metersLoad, the net load is known only from the grid and the battery.
	metersLoad bool
	// ignoresOutputLimit makes it an inverter that takes only a grid power.
	ignoresOutputLimit  bool
	rampW               float64
	gridLag, batteryLag int
	// With derivesLoad, the load is read as the grid's power plus the inverter's, which is as late as the battery's. Venus OS does so.
	derivesLoad bool

	setpointW, outputLimitW, inverterW float64
	// These hold the true power of each second; positive imports and discharges.
	gridW, batteryW, outputW []float64
}

// newPlant takes pairs of old and new text for the profile.
func newPlant(t *testing.T, edits ...string) *plant {
	d, clock := prepared(t, strings.NewReplacer(edits...).Replace(victronProfile(t, "mqtt://127.0.0.1:1")), homeSpec)
	p := &plant{t: t, mapping: d.Mapping, clock: clock, loadW: 800, socPercent: 50, metersLoad: true, rampW: math.Inf(1), outputLimitW: -1}
	d.options.Publisher = p
	c, err := controller.New(d.options)
	must(t, err)
	p.controller = (*control.Controller)(c)
	t.Cleanup(func() { must(t, p.controller.Close()) })
	return p
}

func (p *plant) Publish(m message.Message) {
	for _, out := range p.mapping.Outbound(m) {
		value := gjson.GetBytes(out.Payload, "value").Num // null is ESS's own setpoint, 0
		if out.Topic == venusSetpoint {
			p.setpointW = value
		} else if strings.HasSuffix(out.Topic, "/MaxDischargePower") && !p.ignoresOutputLimit {
			p.outputLimitW = value
		}
	}
}

func (p *plant) send(topic, payload string) {
	for _, m := range p.mapping.Inbound(message.Message{Topic: topic, Payload: []byte(payload)}) {
		p.controller.Receive(m)
	}
}

func (p *plant) report(path string, value float64) {
	p.send("N/c0ffee/system/0/"+path, fmt.Sprintf(`{"value":%v}`, value))
}

func (p *plant) override(powerW float64) {
	p.send("edgerule/home/set/override", fmt.Sprintf(`{"power_w":%v,"duration_s":3600}`, powerW))
}

func (p *plant) step() {
	wantedW := min(max(p.loadW-p.setpointW, -10_000), 10_000)
	if p.outputLimitW >= 0 {
		wantedW = min(wantedW, p.outputLimitW)
	}
	p.inverterW += min(max(wantedW-p.inverterW, -p.rampW), p.rampW)
	solarW := p.sunW
	if p.socPercent > fullPercent {
		p.inverterW = max(p.inverterW, 0)
		solarW = min(solarW, p.inverterW) // the charger throttles
	}
	p.gridW = append(p.gridW, p.loadW-p.inverterW)
	p.outputW = append(p.outputW, p.inverterW)
	p.batteryW = append(p.batteryW, p.inverterW-solarW)

	late := func(history []float64, lag int) float64 { return history[max(0, len(history)-1-lag)] }
	p.socPercent -= late(p.batteryW, 0) / 3600 / 10_000 * 100
	p.report("Dc/Battery/Soc", p.socPercent)
	p.report("Dc/Battery/Power", -late(p.batteryW, p.batteryLag))
	p.report("Ac/Grid/L1/Power", late(p.gridW, p.gridLag))
	if p.metersLoad {
		loadW := p.loadW - p.unmeteredW
		if p.derivesLoad {
			loadW = late(p.gridW, p.gridLag) + late(p.outputW, p.batteryLag)
		}
		p.report("Ac/Consumption/L1/Power", loadW)
		p.report("Dc/Pv/Power", solarW)
	}
	p.controller.Tick()
	p.clock.Advance(time.Second)
}

// run returns the battery's power in each of the next seconds.
func (p *plant) run(seconds int) []float64 {
	for range seconds {
		p.step()
	}
	return p.batteryW[len(p.batteryW)-seconds:]
}

// expect runs for some seconds, in which the battery must stay from lowW to highW.
func (p *plant) expect(what string, seconds int, lowW, highW float64) {
	p.t.Helper()
	seen := p.run(seconds)
	if slices.Min(seen) < lowW-1 || slices.Max(seen) > highW+1 {
		p.t.Errorf("%s: the battery gives %v to %v W, want %v to %v W", what, slices.Min(seen), slices.Max(seen), lowW, highW)
	}
}

func TestTheGridSetpointLoopIsStableWithLateReadings(t *testing.T) {
	t.Parallel()
	for _, load := range []string{"measured", "derived", "unknown"} {
		for _, rampW := range []float64{math.Inf(1), 400} {
			for _, lags := range [][2]int{{0, 0}, {0, 2}, {0, 5}, {0, 9}, {0, 15}, {2, 0}, {5, 0}, {9, 0}, {15, 0}, {4, 11}, {11, 4}, {15, 15}} {
				t.Run(fmt.Sprintf("load %s, ramp %v, lags %v", load, rampW, lags), func(t *testing.T) {
					p := newPlant(t)
					p.metersLoad = load != "unknown"
					p.derivesLoad = load == "derived"
					p.rampW = rampW
					p.gridLag = lags[0]
					p.batteryLag = lags[1]
					p.ignoresOutputLimit = true
					p.run(45)
					p.override(-3000)
					p.expect("starting to charge", 15, -3000, 800)
					p.expect("charging", 70, -3000, -3000)
					p.loadW += 2000
					p.expect("a kettle starts", 70, -3000, -1000)
					p.expect("beside the kettle", 30, -3000, -3000)
					p.override(4000)
					p.expect("turning round", 25, -3000, 4000)
					p.expect("discharging", 70, 4000, 4000)
				})
			}
		}
	}
}

func TestHoldOnAFullBatteryUsesTheSun(t *testing.T) {
	for _, ignoresOutputLimit := range []bool{true, false} {
		p := newPlant(t)
		p.ignoresOutputLimit = ignoresOutputLimit
		p.socPercent = 100
		p.override(0)
		p.run(10)
		p.expect("in the dark", 30, 0, probeW)
		p.sunW = 3000
		p.run(50)
		p.expect("in the sun", 30, 0, 0)
		if gridW := p.gridW[len(p.gridW)-1]; gridW != 0 {
			t.Errorf("the grid carries %v W in the sun", gridW)
		}
		p.sunW = 0
		p.socPercent = fullPercent + 0.001
		p.run(20)
		p.expect("no longer full", 30, 0, 0)
	}
}

func TestThePlantKeepsEachLimit(t *testing.T) {
	p := newPlant(t)
	p.run(10)
	p.loadW = 9000
	p.expect("a load above the model's rating", 20, 0, 5000)
	p.send("edgerule/home/limit/discharge_w", "1000")
	p.run(6)
	p.expect("a live limit", 20, 1000, 1000)
	p.metersLoad = false
	p.send("N/c0ffee/system/0/Ac/Consumption/L1/Power", "")
	p.expect("a live limit, without the load's reading", 20, 1000, 1000)
	p.metersLoad = true
	p.send("edgerule/home/limit/discharge_w", "none")
	p.report("Control/ActiveSocLimit", 60)
	p.run(6)
	p.expect("below the minimum charge of ESS", 20, -5000, 0)
}

func TestLateReadingsBreakNoImportLimit(t *testing.T) {
	for _, lags := range [][2]int{{0, 0}, {0, 5}, {5, 0}, {0, 15}, {15, 0}} {
		p := newPlant(t, "# import_limit_kw = 11", "import_limit_kw = 3")
		p.derivesLoad = true
		p.gridLag = lags[0]
		p.batteryLag = lags[1]
		p.run(45)
		p.override(-5000)
		p.expect(fmt.Sprint("with the lags ", lags), 60, -2200, 800)
		p.expect(fmt.Sprint("settled with the lags ", lags), 120, -2200, -2100)
	}
}

func TestTheSetpointFollowsTheLoadAtOnceWhileTheBatteryStandsStill(t *testing.T) {
	p := newPlant(t)
	p.rampW = 0
	p.override(0)
	for _, loadW := range []float64{9000, 500, 3000, 500} {
		p.loadW = loadW
		p.run(6)
		if p.setpointW != loadW {
			t.Errorf("at a load of %v W, the grid's setpoint is %v W", loadW, p.setpointW)
		}
	}
}

func TestALoadThatItsReadingMissesDoesNotDrainAHoldingBattery(t *testing.T) {
	p := newPlant(t)
	p.ignoresOutputLimit = true
	p.unmeteredW = 300
	p.override(0)
	p.run(140)
	p.expect("holding", 120, 0, lossShare*p.unmeteredW)
}
