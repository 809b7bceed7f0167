package driver_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

var seeds = flag.Uint64("seeds", 8, "how many runs of random events to try")

// chaos is a battery that obeys valid setpoints, at a site where anything can happen.
type chaos struct {
	*simulate.Rig
	t      *testing.T
	random *rand.Rand

	site, live battery.Limits
	percent    float64
	// The last reading and the last setpoint came at these uptimes. That setpoint lapses at lapses.
	read, heard, lapses time.Duration
	// The sensor is silent, and the clock in doubt, up to these uptimes.
	silent, doubted time.Duration
	setpoint        message.SetpointPayload
	published       map[uint64]float64
}

func TestNoRunOfEventsBreaksALimit(t *testing.T) {
	moving := uint64(0)
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if runChaos(t, seed) {
				moving++
			}
		})
	}
	if moving < *seeds*3/4 {
		t.Errorf("the battery moved in only %d runs", moving)
	}
}

// In this run a reading above the band is not believed, and the reckoned charge is at the reserve.
func TestAProbeDoesNotChargeOnAReadingAboveTheBand(t *testing.T) { runChaos(t, 25) }

func runChaos(t *testing.T, seed uint64) (moved bool) {
	c := newChaos(t, seed)
	for range 80 {
		c.happen()
		for range c.random.IntN(60) {
			c.pass(time.Duration(1+c.random.IntN(5000)) * time.Millisecond)
		}
	}
	for _, record := range c.Log() {
		if powerW, ok := c.published[record.ID]; ok && powerW == record.PowerW {
			delete(c.published, record.ID)
			moved = moved || powerW != 0
		}
	}
	if len(c.published) > 0 {
		t.Fatalf("published and not in the log: %v", c.published)
	}
	if matched := simulate.Replay(t, c.Options.StateDir); matched != len(c.Log()) {
		t.Fatalf("%d of %d decisions replay", matched, len(c.Log()))
	}
	return moved
}

func newChaos(t *testing.T, seed uint64) *chaos {
	c := &chaos{t: t, random: rand.New(rand.NewPCG(seed, 0)), live: battery.NoLimits(), published: map[uint64]float64{}}
	c.site = battery.Limits{ChargeW: pick(c, 2000., 9000), DischargeW: pick(c, 3000., 9000), MinSocPercent: pick(c, 0., 45), MaxSocPercent: pick(c, 55., 100)}
	c.percent = pick(c, 3., 11, 50, 89, 99)
	options := control.Options{Site: siteLimits(c.site), DeadBandW: pick(c, 0., 400), MinChangeInterval: pick(c, 0, 7*time.Minute)}
	start := pick(c, cheapHour, midnight.Add(23*time.Hour), time.Date(2026, time.October, 25, 1, 30, 0, 0, berlin))
	c.Rig = newRig(t, options, start, pick(c, "schedule.step_minutes=15", "schedule.step_minutes=60"), pick(c, "schedule.rolling=false", "schedule.rolling=true"))
	c.OnPublish = c.hear
	c.Announce()
	c.sendPrices(-24, 72)
	return c
}

func pick[T any](c *chaos, choices ...T) T { return choices[c.random.IntN(len(choices))] }

func (c *chaos) sendPrices(fromHour, hours int) {
	prices := make([]float64, hours)
	for i := range prices {
		prices[i] = 80 + 100*c.random.NormFloat64()
	}
	c.SendSeries("price", c.Clock.Time().Truncate(time.Hour).Add(time.Duration(fromHour)*time.Hour), time.Hour, prices...)
}

func (c *chaos) happen() {
	switch c.random.IntN(12) {
	case 0, 1:
		c.sendPrices(0, 3)
	case 2:
		c.live.ChargeW = pick(c, 0., 700, 4000, 1e5)
		c.SendAll(simulate.Reading(message.ChargeLimit, c.live.ChargeW))
	case 3:
		c.live.DischargeW = pick(c, 0., 700, 4000, 1e5)
		c.SendAll(simulate.Reading(message.DischargeLimit, c.live.DischargeW))
	case 4:
		c.live.MinSocPercent = pick(c, 0, 0, math.Round(c.percent), 100)
		c.SendAll(simulate.Reading(message.Reserve, c.live.MinSocPercent))
	case 5:
		c.Send(message.Override, fmt.Sprintf(`{"power_w": %v, "duration_s": %d}`, pick(c, -1e6, -1000, 1000, 1e6), 2+c.random.IntN(900)))
	case 6:
		c.silent = c.Clock.Uptime() + time.Duration(c.random.IntN(480))*time.Second
	case 7:
		bad := badInput[c.random.IntN(len(badInput))]
		c.Send(bad.topic, bad.payload)
	case 8:
		c.Kill()
		c.doubted = 0
		c.Start()
	case 9:
		now := c.Clock.Time()
		c.doubted = c.Clock.Uptime() + time.Minute
		c.Clock.Jump(now.Add(pick(c, -400*24*time.Hour, -time.Hour, time.Minute, 30*time.Hour)))
		c.Tick()
		c.Clock.Jump(now)
		c.Tick()
	default: // the battery's own estimate jumps
		c.percent = min(max(c.percent+5*c.random.NormFloat64(), 0), 100)
		c.report()
	}
}

func (c *chaos) report() {
	c.read = c.Clock.Uptime()
	c.SendAll(soc(c.percent))
}

func (c *chaos) hear(m message.Message) {
	if m.Topic != message.Setpoint {
		return
	}
	var next message.SetpointPayload
	err := json.Unmarshal(m.Payload, &next)
	valid := next.ValidUntil.Sub(c.Clock.Time())
	if err != nil || m.Retained || !next.Logged || next.Reason == "" || next.DecisionID < c.setpoint.DecisionID || valid > 30*time.Second {
		c.t.Fatalf("after %+v came %s", c.setpoint, m.Payload)
	}
	c.setpoint, c.heard, c.lapses, c.published[next.DecisionID] = next, c.Clock.Uptime(), c.Clock.Uptime()+valid, next.PowerW
}

// pass checks the setpoint in force, and runs the battery on it.
func (c *chaos) pass(d time.Duration) {
	now, powerW := c.Clock.Uptime(), c.setpoint.PowerW
	high := min(90, c.site.MaxSocPercent)
	low := min(max(10, c.site.MinSocPercent, c.live.MinSocPercent), high)
	atLapse := socAfter(c.percent, powerW, max(c.lapses-now, 0))
	const rounding = 1e-5
	for fault, found := range map[string]bool{
		"no heartbeat":              now-c.heard >= 5*time.Second,
		"too much power":            -powerW > min(5000, c.site.ChargeW, c.live.ChargeW)+rounding || powerW > min(5000, c.site.DischargeW, c.live.DischargeW)+rounding,
		"out of the band":           atLapse > max(high, c.percent)+rounding || atLapse < min(low, c.percent)-rounding,
		"power on a stale charge":   powerW != 0 && now-c.read > control.DefaultSocMaxAge,
		"power on a clock in doubt": powerW != 0 && now < c.doubted,
		"the model failed":          c.Status().Alarms["model"] != "",
	} {
		if found {
			c.t.Fatalf("%s at %v: %+v at %v %%, within %+v and %+v", fault, c.Clock.Time(), c.setpoint, c.percent, c.site, c.live)
		}
	}
	c.percent = socAfter(c.percent, powerW, min(d, max(c.lapses-now, 0)))
	c.Clock.Advance(d)
	if now >= c.silent && c.random.IntN(3) == 0 {
		c.report()
	} else {
		c.Tick()
	}
}
