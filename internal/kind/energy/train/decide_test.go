package train_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/data/table"
	energytrain "github.com/edgerule/edgerule/internal/kind/energy/train"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

var decidedDay = time.Date(2026, time.June, 10, 0, 0, 0, 0, time.UTC)

// sampleBefore returns a sample that runs from so many days before decidedDay to two days after it.
func sampleBefore(t *testing.T, name string, days, rowsPerDay int, flags ...string) string {
	t.Helper()
	flags = append(flags, "--start="+decidedDay.AddDate(0, 0, -days).Format(time.DateOnly))
	path, err := models.Sample(t.TempDir(), name, (days+2)*rowsPerDay, flags...)
	must(t, err)
	return path
}

func jobOf(t *testing.T, m *model.Model, data string) train.Job {
	t.Helper()
	files, err := table.Open(strings.Fields(data), m.Parts().Problem.Shared().Data)
	must(t, err)
	return train.Job{Problem: m.Parts().Problem, Files: files, Warn: t.Logf}
}

// decidedRow is a row of `edgerule decide`, by its columns' names.
type decidedRow map[string]string

func (r decidedRow) number(name string) float64 {
	value, err := strconv.ParseFloat(r[name], 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func decide(t *testing.T, m *model.Model, data string, question train.Question) (decided []decidedRow, err error) {
	t.Helper()
	var text strings.Builder
	if err := (energytrain.Kind{}).Decide(&text, m, jobOf(t, m, data), question); err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(text.String())).ReadAll()
	for _, record := range records[1:] {
		row := decidedRow{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		decided = append(decided, row)
	}
	return decided, err
}

// plant is a controller whose battery obeys, on a market that accepts every offer.
type plant struct {
	*simulate.Rig
	t       *testing.T
	model   *model.Model
	market  *simulate.Market
	percent float64
	// offersW and bids hold the last that were published for each start, in Unix seconds.
	offersW map[int64]float64
	bids    map[int64][]message.BidBand
}

func newPlant(t *testing.T, m *model.Model, data string, start time.Time) *plant {
	history, err := energytrain.Kind{}.History(jobOf(t, m, data))
	must(t, err)
	p := &plant{t: t, model: m, percent: 50, offersW: map[int64]float64{}, bids: map[int64][]message.BidBand{}}
	p.Rig = simulate.NewRig(t, control.Options{Model: m}, start)
	p.market = simulate.NewMarket(m, history, start.AddDate(0, 0, -30))
	p.SendAll(p.market.Due(start)...)
	p.SendAll(simulate.Reading(message.Soc, p.percent), message.Message{Topic: message.Availability, Payload: []byte("online")})
	return p
}

// runSlot carries out the setpoint in force, and returns it.
func (p *plant) runSlot(step time.Duration) message.SetpointPayload {
	setpoint := p.Setpoint()
	if _, ok := p.Last(message.Bid); ok {
		var bid message.BidPayload
		p.Decode(message.Bid, &bid)
		p.bids[bid.Start.Unix()] = bid.Bands
	}
	p.percent = batteryOf(p.model).SocAfter(p.percent, setpoint.PowerW, step)
	now := p.Clock.Time().Add(step)
	p.Wait(step, append(p.market.Due(now), append(p.awards(now), simulate.Reading(message.Soc, p.percent))...)...)
	return setpoint
}

func (p *plant) awards(now time.Time) (awards []message.Message) {
	var offer message.OfferPayload
	if _, ok := p.Last(message.Offer); ok {
		p.Decode(message.Offer, &offer)
	}
	for _, product := range offer.Products {
		for _, block := range product.Blocks {
			if !product.Gate.Equal(now) {
				continue
			}
			for at := block.Start; at.Before(block.End); at = at.Add(time.Hour) {
				p.offersW[at.Unix()] += block.PowerW
			}
			payload := fmt.Appendf(nil, `{"product": %q, "start": %q, "end": %q, "power_w": %v}`,
				product.Product, block.Start.Format(time.RFC3339), block.End.Format(time.RFC3339), block.PowerW)
			awards = append(awards, message.Message{Topic: message.Award, Payload: payload})
		}
	}
	return awards
}

func TestDecideEqualsWhatTheControllerPublishes(t *testing.T) {
	reserveData := sampleBefore(t, "reserve", 30, 24)
	learnt := []string{"data.timezone=UTC", "data.test_from=2026-06-09", "train.validation_percent=0", "train.epochs=1"}
	for name, c := range map[string]struct {
		example, data string
		// The controller starts so long before the day.
		lead time.Duration
		set  []string
	}{
		"offers":              {"reserve-battery.toml", reserveData, 24 * time.Hour, nil},
		"steps over midnight": {"reserve-battery.toml", reserveData, 24 * time.Hour, []string{"schedule.horizon_hours=48", "reserve.fcr.step_kw=200"}},
		"a ramp":              {"reserve-battery.toml", reserveData, 24 * time.Hour, []string{"battery.max_ramp_kw_per_slot=300"}},
		"a forecast":          {"market-battery.toml", sampleBefore(t, "market", 30, 24), 24 * time.Hour, append(learnt, "train.method=forecast")},
		"bids":                {"realtime-only-battery.toml", sampleBefore(t, "realtime", 20, 48, "--step-minutes=30"), 0, append(learnt, "train.method=value")},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := trainModel(t, c.example, c.data, c.set...)
			step := problemOf(m).Step()
			p := newPlant(t, m, c.data, decidedDay.Add(-c.lead))
			var last message.SetpointPayload
			for range c.lead / step {
				last = p.runSlot(step)
			}
			context := map[string]any{"soc_percent": fmt.Sprint(p.percent)}
			if batteryOf(m).MaxRampKWPerSlot != nil {
				context["power_kw"] = fmt.Sprint(last.PowerW / 1000)
			}
			decided, err := decide(t, m, c.data, train.Question{For: decidedDay, Context: context})
			must(t, err)
			if len(decided) != int(24*time.Hour/step) {
				t.Fatalf("the day has %d rows", len(decided))
			}
			p.compare(decided, step)
		})
	}
}

// compare runs the day, and holds each row against what was published.
func (p *plant) compare(decided []decidedRow, step time.Duration) {
	traded, offered := 0.0, 0.0
	for _, row := range decided {
		start := p.Clock.Time()
		setpoint := p.runSlot(step)
		want := map[string]float64{"charge_kw": max(0, -setpoint.PowerW/1000), "discharge_kw": max(0, setpoint.PowerW/1000), "soc_percent": p.percent}
		if len(problemOf(p.model).Reserve) > 0 {
			want["reserve_kw"] = p.offersW[start.Unix()] / 1000
			offered += want["reserve_kw"]
		}
		for i, band := range p.bids[start.Unix()] {
			want[fmt.Sprintf("bid_%d_price", i+1)] = band.Price
			want[fmt.Sprintf("bid_%d_kw", i+1)] = band.PowerW / 1000
			offered++
		}
		for name, value := range want {
			if !(math.Abs(row.number(name)-value) < 1e-3) {
				p.t.Fatalf("%s is %v in the controller, with %+v, and the row is %v", name, value, setpoint, row)
			}
		}
		if row["time"] != start.Format(time.RFC3339) || row["source"] != setpoint.Source {
			p.t.Fatalf("at %v the row is %v, and the setpoint %+v", start, row, setpoint)
		}
		traded += math.Abs(setpoint.PowerW)
	}
	if traded == 0 || offered == 0 && (len(problemOf(p.model).Reserve) > 0 || problemOf(p.model).RealTime()) {
		p.t.Errorf("the day shows nothing: %v W were traded, and %v offered", traded, offered)
	}
}

func TestDecideTakesTheAwardsAndRefusesWhatItCannotUse(t *testing.T) {
	data := sampleBefore(t, "reserve", 30, 24)
	m, _ := trainModel(t, "reserve-battery.toml", data)
	decided, err := decide(t, m, data, train.Question{For: decidedDay, Context: map[string]any{"award_fcr_kw": "800,0,0,400,0,0"}})
	must(t, err)
	for hour, row := range decided {
		awardKW := []float64{800, 0, 0, 400, 0, 0}[hour/4]
		if row.number("reserve_kw") != awardKW || row.number("charge_kw")+row.number("discharge_kw")+1.25*awardKW > 1000.001 {
			t.Errorf("with an award of %v kW the row is %v", awardKW, row)
		}
	}
	for cause, question := range map[string]train.Question{
		"each of its 6 blocks":            {Context: map[string]any{"award_fcr_kw": "1,2"}},
		"not a number from 0 to 100":      {Context: map[string]any{"soc_percent": "120"}},
		"the nearest is soc_percent":      {Context: map[string]any{"soc_pecent": "20"}},
		"there is no plan for 2027-06-10": {For: decidedDay.AddDate(1, 0, 0)},
	} {
		if _, err := decide(t, m, data, question); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("the error is %v, want %q", err, cause)
		}
	}
}

func TestDecideRefusesABrokenCellButGoesOnWithoutASeries(t *testing.T) {
	data := sampleRows(t, 5, 10*24, "--start=2021-01-01")
	m, _ := trainModel(t, "reserve-battery.toml", data.save(t))
	_, err := decide(t, m, data.change(2, "2021-01-02T00", "2021-01-02T01", always("#DIV/0!")).save(t), train.Question{})
	if err == nil || !strings.Contains(err.Error(), `data.csv:26: "#DIV/0!" in column "fcr"`) {
		t.Errorf("a broken cell gives %v", err)
	}
	_, err = decide(t, m, data.change(2, "2021", "2022", always("")).save(t), train.Question{})
	must(t, err)
}
