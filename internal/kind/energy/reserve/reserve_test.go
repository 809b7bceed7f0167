package reserve

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

var day = time.Date(2026, time.June, 10, 0, 0, 0, 0, time.UTC)

func TestALaterAwardReplacesOnlyWhatItOverlaps(t *testing.T) {
	const hours = 30
	b := &battery.Battery{CapacityKWh: 10}
	random := rand.New(rand.NewPCG(1, 0))
	hour := func(h int) time.Time { return day.Add(time.Duration(h) * time.Hour) }
	owedW := map[string]*[hours]float64{Up: {}, Down: {}, Both: {}}
	var awards []Award
	for range 300 {
		direction := []string{Up, Down, Both}[random.IntN(3)]
		from := random.IntN(hours)
		to := from + 1 + random.IntN(hours-from)
		powerW := float64(100 * random.IntN(4))
		awards = Replace(awards, Award{direction, hour(from), hour(to), powerW, Terms{direction, 1, 30}})
		for h := from; h < to; h++ {
			owedW[direction][h] = powerW
		}
		room := Room(awards, b)
		for h := range hours {
			tie := room.During(hour(h).Unix(), hour(h+1).Unix())
			if tie.Up.CallW != owedW[Up][h]+owedW[Both][h] || tie.Down.CallW != owedW[Down][h]+owedW[Both][h] {
				t.Fatalf("hour %d has %+v, from %+v", h, tie, awards)
			}
		}
	}
}

func TestBlocksFollowTheClockWhenItChanges(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	for _, c := range []struct {
		month                 time.Month
		day, minutes, blocks  int
		firstHours, wantHours int64
	}{{3, 29, 240, 6, 3, 23}, {10, 25, 240, 6, 5, 25}, {3, 29, 60, 23, 1, 23}, {10, 25, 60, 25, 1, 25}, {10, 25, 1440, 1, 25, 25}} {
		edges := Product{BlockMinutes: c.minutes}.Edges(time.Date(2026, c.month, c.day, 0, 0, 0, 0, berlin))
		if len(edges)-1 != c.blocks || edges[1]-edges[0] != 3600*c.firstHours || edges[c.blocks]-edges[0] != 3600*c.wantHours {
			t.Errorf("%+v has the edges %v", c, edges)
		}
	}
}

// market is a day of three blocks, whose best offers can be found by trying all.
type market struct {
	*Offerer
	day    Day
	offers []Offer
}

func randomMarket(random *rand.Rand, stepKW float64) market {
	b := battery.DefaultBattery()
	b.CapacityKWh, b.ChargeKW, b.DischargeKW, b.WearPerMWh = 2000, 1000, 1000, 2
	terms := Terms{[]string{Up, Down, Both}[random.IntN(3)], 1.25, float64(30 * (1 + random.IntN(3)))}
	products := Products{"r": {Terms: terms, BlockMinutes: 480, StepKW: stepKW, MinKW: 2 * stepKW, perMWHour: 1}}
	m := market{Offerer: NewOfferer(products, &b, &battery.Schedule{}, battery.PriceUnit{PerMWh: 1}), offers: products.Blocks("r", day)}
	m.day = Day{Edges: m.edges(day), Zone: time.UTC, State: battery.State{SocPercent: 50, Limits: battery.NoLimits()}, End: battery.Band{Low: 0.5, High: 0.5}}
	for range 2 {
		prices := make([]float64, 24)
		for t := range prices {
			prices[t] = 20 + 150*random.Float64()
		}
		m.day.Scenarios = append(m.day.Scenarios, Scenario{prices, 0.5})
	}
	for i := range m.offers {
		m.offers[i].Price = 40 * random.Float64()
	}
	return m
}

// earnings values offers with the chain's exact solver. Offers that cannot be kept earn -Inf.
func (m market) earnings(offers []Offer) (total float64) {
	var awards []Award
	for _, offer := range offers {
		awards = append(awards, offer.Awarded(m.products))
		total += offer.PowerW * m.income(offer)
	}
	room := Room(awards, m.battery)
	h := battery.NewHorizon(m.battery)
	h.Reset(m.day.Edges, m.day.State)
	for t := range h.Links {
		link := &h.Links[t]
		tie := room.During(m.day.Edges[t], m.day.Edges[t+1])
		link.MinChange = m.battery.Change(1e6-tie.Up.TiedW, 1)
		link.MaxChange = m.battery.Change(tie.Down.TiedW-1e6, 1)
		both := room.During(m.day.Edges[t], m.day.Edges[t+1]+1)
		link.MinLevel = both.Up.Level - 1e-9
		link.MaxLevel = 1 - both.Down.Level + 1e-9
		if link.MinLevel > link.MaxLevel || t == 0 && max(tie.Up.Level, tie.Down.Level) > 0.5+1e-9 {
			return math.Inf(-1)
		}
	}
	changes := make([]float64, len(h.Links))
	for _, scenario := range m.day.Scenarios {
		h.SetPrices(scenario.Prices, 0)
		if _, err := h.Minimize(changes); err != nil {
			return math.Inf(-1)
		}
		total -= scenario.Weight * h.Cost(changes, scenario.Prices)
	}
	return total
}

func TestOffersEarnWhatTheBestOfAllAllowedSizesDo(t *testing.T) {
	sizesW := []float64{0, 400e3, 600e3, 800e3}
	for seed := range uint64(12) {
		for stepKW, leastShare := range map[float64]float64{0: 0.999, 200: 0.97} {
			m := randomMarket(rand.New(rand.NewPCG(seed, 0)), stepKW)
			best := 0.0
			tried := slices.Clone(m.offers)
			for code := range 64 {
				for i := range tried {
					tried[i].PowerW = sizesW[code>>(2*i)&3]
				}
				best = max(best, m.earnings(tried))
			}
			err := m.Choose(m.offers, m.day)
			offSize := func(offer Offer) bool { return stepKW > 0 && !slices.Contains(sizesW, offer.PowerW) }
			if got := m.earnings(m.offers); err != nil || got < leastShare*best || slices.ContainsFunc(m.offers, offSize) {
				t.Errorf("seed %d, step %v: %+v earn %v, and the best %v: %v", seed, stepKW, m.offers, got, best, err)
			}
		}
	}
}

func TestABlindTraderExpectsTheWeightedMean(t *testing.T) {
	mean := meanOf([]Scenario{{[]float64{0, 100}, 3}, {[]float64{100, 0}, 1}})
	if !slices.Equal(mean.Prices, []float64{25, 75}) {
		t.Errorf("the mean is %v", mean.Prices)
	}
}

func TestALeastSizeFitsOnlyWithItsPowerAndItsEnergy(t *testing.T) {
	b := &battery.Battery{CapacityKWh: 2000, ChargeKW: 1000, DischargeKW: 1000, SocMaxPercent: 100}
	for product, want := range map[Product]bool{
		{Terms: Terms{Both, 1.25, 30}, MinKW: 800}:  true,
		{Terms: Terms{Both, 1.25, 30}, MinKW: 1000}: false,
		{Terms: Terms{Up, 1, 120}, MinKW: 1000}:     true,
		{Terms: Terms{Both, 1, 120}, MinKW: 1000}:   false,
	} {
		if product.Fits(b) != want {
			t.Errorf("%+v: want %v", product, want)
		}
	}
}
