package compat

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// scene is a controller with a market and a battery, or with someone who sends requests.
type scene struct {
	*simulate.Rig
	t                        *testing.T
	rule                     *model.Rule
	market                   *simulate.Market
	socPercent, temperatureC float64
}

// run has an exchange for each turn. A turn that comes again repeats its request.
func (s *scene) run(at time.Time, turns ...int) (exchanges []exchange) {
	planner, _ := s.rule.Decoder().(energy.Planner)
	step := time.Minute
	for _, turn := range turns {
		var messages []message.Message
		if s.market != nil {
			messages = s.market.Due(at)
		}
		if planner == nil {
			messages = append(messages, s.request(turn))
		} else {
			messages = append(messages, s.readings()...)
			step = s.Model().Parts().Problem.Step()
		}
		if planner != nil && turn == 0 {
			messages = append(messages, s.orders(at)...)
		}
		e := exchange{At: at}
		for _, m := range messages {
			e.Sent = append(e.Sent, sent{m.Topic, string(m.Payload)})
		}
		e.Published = e.play(s.t, s.Rig)
		s.t.Logf("%s%s %s", e.Published[message.Setpoint], e.Published[message.Decision], e.Published["savings"])
		next := at.Truncate(step).Add(step)
		if planner != nil {
			s.obey(planner, next.Sub(at))
		} else if strings.Contains(string(e.Published[message.Decision]), `"error"`) {
			s.t.Fatal("the model did not decide")
		}
		exchanges = append(exchanges, e)
		at = next
	}
	return exchanges
}

// isSite reports whether the model is that of examples/whole-site.toml, with a car and a tank.
func (s *scene) isSite() bool { return len(problem.AssetsOf(s.Model().Parts().Problem)) > 0 }

// sellsReserve reports whether the model is that of examples/reserve-battery.toml.
func (s *scene) sellsReserve() bool {
	for _, source := range s.Model().Parts().Problem.Sources() {
		if source.Name == "fcr" {
			return true
		}
	}
	return false
}

func (s *scene) readings() []message.Message {
	messages := []message.Message{simulate.Reading(message.Soc, s.socPercent)}
	if !s.isSite() {
		return messages
	}
	return append(messages, s.json(message.AssetPlugged.Of("car"), true), simulate.Reading(message.AssetTemperature.Of("tank"), s.temperatureC))
}

// orders are sent once. They last past the restart, so the state directory must hold them.
func (s *scene) orders(at time.Time) []message.Message {
	messages := []message.Message{simulate.Reading(message.Reserve, 15)}
	if s.isSite() {
		messages = append(messages, s.json(message.AssetNeed.Of("car"), message.Need{EnergyKWh: new(45.0), Leave: at.Add(10 * time.Hour)}))
	}
	if s.sellsReserve() {
		const block = 4 * time.Hour
		start := at.Truncate(block).Add(block)
		messages = append(messages, s.json(message.Award, []message.AwardBlock{{Product: "fcr", Start: start, End: start.Add(2 * block), PowerW: 400_000}}))
	}
	return messages
}

// obey runs the battery and the tank as planned. It fails if the controller did not plan, or refused a message.
func (s *scene) obey(planner energy.Planner, duration time.Duration) {
	status := s.Status()
	setpoint := s.Setpoint()
	if setpoint.Source != "plan" || len(status.Problems) > 0 {
		s.t.Fatalf("the model did not plan: %s; %v", setpoint.Reason, status.Problems)
	}
	s.socPercent = planner.SocAfter(s.socPercent, setpoint.PowerW, duration)
	for name, asset := range status.Assets {
		s.t.Logf("%s: %+v", name, asset.Setpoint)
		if asset.Setpoint.Source != "plan" {
			s.t.Fatalf("the model did not plan %s: %s", name, asset.Setpoint.Reason)
		}
	}
	if s.isSite() {
		var plan message.AssetPlanPayload
		s.Decode(message.AssetPlan.Of("tank"), &plan)
		s.temperatureC = *plan.Slots[0].TemperatureC
	}
}

// request is the model's example, with its numbers scaled by its id.
func (s *scene) request(id int) message.Message {
	context := maps.Clone(s.Model().Parts().Example)
	for name, value := range context {
		number, ok := value.(float64)
		if ok {
			context[name] = number * (0.8 + 0.1*float64(id))
		}
	}
	return s.json(message.Request, map[string]any{"id": id, "context": context})
}

func (s *scene) json(topic string, payload any) message.Message {
	return message.Message{Topic: topic, Payload: encode(s.t, payload)}
}
