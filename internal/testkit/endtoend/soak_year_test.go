//go:build linux && soak

package endtoend

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
	"github.com/edgerule/edgerule/runtime/message"
)

// faultySite is the market's battery, with its own physics, and all that goes wrong around it.
type faultySite struct {
	*peer
	random *rand.Rand
	clock  *simulate.Clock
	market *simulate.Market
	daemon *daemon
	proxy  *testbroker.Proxy

	percent, reserve, chargeLimitW, dischargeLimitW float64
	// The market's feed is down for so many more hours.
	feedDown int
	faults   map[string]int
}

func TestSoakYear(t *testing.T) {
	days := sized(365, 14)
	m, broker := trainMarket(t, "alm-sgda", days), testbroker.Mosquitto(t)
	s := &faultySite{
		peer: newPeer(t, broker.URL(), message.Setpoint), random: rand.New(rand.NewPCG(1, 2)), clock: simulate.NewClock(m.start()),
		market: simulate.NewMarket(m.model, m.history, m.start().AddDate(0, 0, -30)), proxy: testbroker.NewProxy(t, broker),
		percent: 50, chargeLimitW: marketRatingW, dischargeLimitW: marketRatingW, faults: map[string]int{},
	}
	s.daemon = newDaemon(t, runtime.GOARCH, m.model, s.proxy.URL(), s.clock)
	logLimit := sized(8<<20, 1<<20) // far less than the days would fill
	must(t, os.WriteFile(s.daemon.path("device.toml"), fmt.Appendf(nil, "[log]\nmax_mib = %d\n", logLimit>>20), 0o600))
	s.daemon.args = append(s.daemon.args, "--config", s.daemon.path("device.toml"))
	s.daemon.start()
	s.await()

	sources := map[string]int{}
	var memory []float64
	for hour := range 24 * days {
		// Power cuts end after two months, so that one process lives long enough to show a leak.
		if hour < 24*days/6 && s.happens("power cut", 50) {
			s.daemon.kill()
			s.daemon.start()
			s.await()
		}
		setpoint := s.runHour()
		sources[setpoint.Source]++
		if hour%24 == 23 {
			memory = append(memory, s.daemon.memory("VmRSS")/1e6)
		}
	}

	info, err := os.Stat(s.daemon.path("state/log.db"))
	must(t, err)
	early, late := median(memory[days/3:days/2]), median(memory[days*5/6:])
	t.Logf("%d days with the faults %v; hours by source: %v", days, s.faults, sources)
	t.Logf("resident memory %.1f MB before the middle and %.1f MB at the end; the log has %.2f of its %d MiB", early, late, float64(info.Size())/(1<<20), logLimit>>20)
	s.daemon.wantSmall()
	if late > early+1 || info.Size() > int64(logLimit) || sources["plan"] < 24*days/3 {
		t.Error("the memory grew, the log passed its limit, or it seldom planned")
	}
	s.daemon.wantReplay()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// happens is true about once in so many hours.
func (s *faultySite) happens(fault string, hours int) bool {
	if s.random.IntN(hours) > 0 {
		return false
	}
	s.faults[fault]++
	return true
}

// inputs returns an hour's messages, and whether they hold a usable state of charge.
func (s *faultySite) inputs() (messages []message.Message, measured bool) {
	if s.happens("feed down", 400) {
		s.feedDown = s.random.IntN(72)
	}
	s.feedDown--
	if s.feedDown < 0 {
		messages = slices.DeleteFunc(s.market.Due(s.clock.Time()), func(message.Message) bool { return s.happens("lost values", 300) })
	}
	if s.happens("bad payload", 20) {
		topics := []string{"in/price", "in/wind_forecast", message.Soc, message.Override, message.Reserve, message.ChargeLimit, message.Request}
		payloads := []string{"NaN", "-1e30", "\xff\x00", `[{"start": "never"}]`, `{"power_w":`, `[{"start": "` + s.clock.Time().Format(time.RFC3339) + `", "value": 1e11}]`}
		messages = append(messages, text(topics[s.random.IntN(len(topics))], payloads[s.random.IntN(len(payloads))]))
	}
	for _, live := range []struct {
		topic         string
		value         *float64
		usual, spread float64
	}{{message.ChargeLimit, &s.chargeLimitW, marketRatingW, -marketRatingW}, {message.DischargeLimit, &s.dischargeLimitW, marketRatingW, -marketRatingW}, {message.Reserve, &s.reserve, 0, 80}} {
		if s.happens("new limit", 50) {
			*live.value = live.usual + live.spread*max(0, 2*s.random.Float64()-1)
		}
		messages = append(messages, simulate.Reading(live.topic, *live.value))
	}
	if s.happens("override", 60) {
		messages = append(messages, text(message.Override, fmt.Sprintf(`{"power_w": %v, "duration_s": 7200}`, 2*marketRatingW*s.random.NormFloat64())))
	}
	if s.happens("charge jumps", 50) {
		s.percent = min(max(s.percent+15*s.random.NormFloat64(), 0), 100)
	}
	if s.happens("no charge", 40) {
		return messages, false
	}
	return append(messages, simulate.Reading(message.Soc, s.percent)), true
}

// runHour checks the hour's setpoint, and runs the battery on it.
func (s *faultySite) runHour() (setpoint message.SetpointPayload) {
	now := s.clock.Time()
	if s.happens("connection cut", 200) {
		s.proxy.Tear()
		must(s.t, s.Publish(s.t.Context(), text(message.Soc, "unavailable")))
		s.await()
	}
	messages, trusted := s.inputs()
	if s.happens("clock jump", 150) {
		s.clock.Jump(now.Add(time.Duration(1+s.random.IntN(20_000)) * time.Duration(1-2*s.random.IntN(2)) * time.Hour))
		s.send()
		s.clock.Jump(now)
		trusted = false
	}
	if !s.send(messages...).Stored {
		s.t.Fatalf("at %v the log cannot be written", now)
	}
	for len(s.heard) > 0 || setpoint.DecisionID == 0 {
		setpoint, _ = s.nextSetpoint()
	}

	const capacityWh, efficiency, rounding = 2e6, 0.95, 1e-7
	powerW, before := setpoint.PowerW, s.percent
	after := before - 100*max(powerW*efficiency, powerW/efficiency)/capacityWh
	margin := rounding
	if strings.HasPrefix(setpoint.Reason, "testing the sensor") {
		// A probe may pass the band by 3 points in its quarter of an hour, and this battery holds it for a whole one.
		margin += 3 * 4
	}
	if !(-powerW <= s.chargeLimitW && powerW <= s.dischargeLimitW) || !trusted && powerW != 0 ||
		after > max(90, before)+margin || after < min(max(10, s.reserve), before)-margin {
		s.t.Fatalf("at %v, %+v leads from %v to %v %%; the limits are %v W, %v W and %v %%; trusted: %v", now, setpoint, before, after, s.chargeLimitW, s.dischargeLimitW, s.reserve, trusted)
	}
	if s.happens("battery falls short", 30) {
		after = before + (after-before)*s.random.Float64()
	}
	s.percent = min(max(after, 0), 100)
	s.clock.Advance(time.Hour)
	return setpoint
}
