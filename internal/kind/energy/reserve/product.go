// Package reserve offers a battery's power to a grid operator, block by block: the
// products, what to expect of their prices, the offers, and what awards tie up.
package reserve

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

// The directions of a product. A call for Up discharges the battery.
const (
	Up   = "up"
	Down = "down"
	Both = "both"
)

const mostProducts = 8

// Products holds the [reserve.NAME] sections.
type Products map[string]Product

// Product is one of them.
type Product struct {
	Terms
	// Price names the series of what the product pays.
	Price        string `toml:"price"`
	BlockMinutes int    `toml:"block_minutes"`
	// OfferAt is the time on the day before by which a day's offers must be in.
	OfferAt spec.TimeOfDay `toml:"offer_at"`
	// An offer is 0, or a multiple of StepKW from MinKW up to MaxKW.
	MinKW  float64 `toml:"min_kw,omitempty"`
	StepKW float64 `toml:"step_kw,omitempty"`
	MaxKW  float64 `toml:"max_kw,omitempty"`

	offerAt time.Duration
	// perMWHour turns a price into one for each MW and hour.
	perMWHour float64
}

// Terms is what a product ties up, in each of its directions.
type Terms struct {
	Direction string `toml:"direction" json:"direction"`
	// PowerFactor is the kW of the rating for each kW of reserve.
	PowerFactor float64 `toml:"power_factor" json:"power_factor"`
	// EnergyMinutes is for how long the stored energy, or the room for it, must cover the reserve.
	EnergyMinutes float64 `toml:"energy_minutes" json:"energy_minutes"`
}

// Sides returns what so much reserve ties up of a battery.
func (t Terms) Sides(powerW float64, b *battery.Battery) (up, down battery.Side) {
	side := battery.Side{CallW: powerW, TiedW: t.PowerFactor * powerW, Level: powerW * t.EnergyMinutes / 60 / (1000 * b.CapacityKWh)}
	if t.Direction != Down {
		up = side
	}
	if t.Direction != Up {
		down = side
	}
	return up, down
}

// Names returns the products' names in order.
func (ps Products) Names() []string { return slices.Sorted(maps.Keys(ps)) }

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)

// Validate checks the sections and fills in their defaults. It must precede the other methods.
func (ps Products) Validate(shared *spec.Common, b *battery.Battery, schedule *battery.Schedule, unit battery.PriceUnit) error {
	if len(ps) > mostProducts {
		return spec.Invalid("reserve", "has %d products, and %d is the most", len(ps), mostProducts)
	}
	for _, name := range ps.Names() {
		key := "reserve." + name
		if !plainName.MatchString(name) {
			return spec.Invalid(key, "must be named with up to 32 small letters, digits and _, such as [reserve.fcr]")
		}
		p := ps[name]
		p.Price = cmp.Or(p.Price, name)
		p.PowerFactor = cmp.Or(p.PowerFactor, 1)
		if err := cmp.Or(p.validateTerms(key), p.validateTimes(key, schedule), p.validateSizes(key, b), p.validatePrice(key, shared, unit)); err != nil {
			return err
		}
		ps[name] = p
	}
	return nil
}

func (p *Product) validateTerms(key string) error {
	if !slices.Contains([]string{Up, Down, Both}, p.Direction) {
		return spec.Invalid(key+".direction", `must be "up" (a call discharges), "down" or "both", not %.40q`, p.Direction)
	}
	if !(p.EnergyMinutes > 0) {
		return spec.Invalid(key+".energy_minutes", "must be given: for how many minutes the battery must be able to deliver the reserve")
	}
	return cmp.Or(spec.Within(key+".power_factor", p.PowerFactor, 1, 10), spec.Within(key+".energy_minutes", p.EnergyMinutes, 0, 24*60))
}

func (p *Product) validateTimes(key string, schedule *battery.Schedule) (err error) {
	if p.BlockMinutes <= 0 || p.BlockMinutes%15 != 0 || 24*60%p.BlockMinutes != 0 {
		return spec.Invalid(key+".block_minutes", "must be a multiple of 15 that divides a day, such as 60 or 240, not %d", p.BlockMinutes)
	}
	if schedule.StepMinutes > 0 && p.BlockMinutes%schedule.StepMinutes != 0 {
		return spec.Invalid(key+".block_minutes", "must be a whole number of slots, which have %d minutes: set schedule.step_minutes", schedule.StepMinutes)
	}
	if p.OfferAt == "" {
		return spec.Invalid(key+".offer_at", `must be given: the time on the day before by which to offer, such as "08:00"`)
	}
	p.offerAt, err = p.OfferAt.SinceMidnight(key + ".offer_at")
	return err
}

func (p *Product) validateSizes(key string, b *battery.Battery) error {
	const most = 1e9
	err := cmp.Or(spec.Within(key+".min_kw", p.MinKW, 0, most), spec.Within(key+".step_kw", p.StepKW, 0, most), spec.Within(key+".max_kw", p.MaxKW, 0, most))
	if err != nil {
		return err
	}
	if p.MaxKW > 0 && 1000*p.MaxKW < p.leastW(b) {
		return spec.Invalid(key+".max_kw", "is below the least offer, %g kW", p.leastW(b)/1000)
	}
	return nil
}

func (p *Product) validatePrice(key string, shared *spec.Common, unit battery.PriceUnit) error {
	declared, ok := shared.Series[p.Price]
	if !ok || p.Price == battery.PriceSeries {
		return spec.Invalid(key+".price", "must name a series of its own with what the product pays, such as [series.%s]", strings.TrimPrefix(key, "reserve."))
	}
	currency, per, _ := strings.Cut(strings.ReplaceAll(declared.Unit, " ", ""), "/")
	blockHours := float64(p.BlockMinutes) / 60
	p.perMWHour = map[string]float64{"mw/h": 1, "mwh": 1, "kw/h": 1000, "kwh": 1000, "mw/block": 1 / blockHours, "kw/block": 1000 / blockHours}[strings.ToLower(per)]
	own, _ := battery.ParsePriceUnit("", currency+"/MWh") // without a currency it is refused below
	if p.perMWHour == 0 || own.Currency != unit.Currency {
		return spec.Invalid("series."+p.Price+".unit", `must be "%[1]s/MW/h", "%[1]s/MW/block" or the same for each kW, in the currency of the price, not %.40[2]q`, unit.Currency, declared.Unit)
	}
	return nil
}

// PerMWHour returns a price in the series' unit as one for each MW and hour.
func (p Product) PerMWHour(price float64) float64 { return price * p.perMWHour }

// stepW returns the step of an offer. Without one it is a round figure that is too small to matter.
func (p Product) stepW(b *battery.Battery) float64 {
	return cmp.Or(1000*p.StepKW, math.Pow(10, math.Floor(math.Log10(max(b.ChargeKW, b.DischargeKW)))-1))
}

// leastW returns the smallest offer above 0.
func (p Product) leastW(b *battery.Battery) float64 {
	return p.stepW(b) * max(1, math.Ceil(1000*p.MinKW/p.stepW(b)-1e-9))
}

// Fits reports whether a battery has the power and the band for the smallest offer.
func (p Product) Fits(b *battery.Battery) bool {
	const rounding = 1 + 1e-9
	up, down := p.Sides(p.leastW(b), b)
	hasPower := up.TiedW <= rounding*1000*b.DischargeKW && down.TiedW <= rounding*1000*b.ChargeKW
	return hasPower && up.Level+down.Level <= rounding*b.Band(battery.NoLimits()).Width()
}

// Gate returns the time by which the offers for the day that starts at midnight must be in. 00:00 is that midnight itself.
func (p Product) Gate(midnight time.Time) time.Time {
	if p.offerAt == 0 {
		return midnight
	}
	return series.WallClock(midnight, -1, p.offerAt)
}

// Edges returns the edges of a day's blocks in Unix seconds. Blocks of over an hour follow the wall clock when it changes.
func (p Product) Edges(midnight time.Time) []int64 {
	length := time.Duration(p.BlockMinutes) * time.Minute
	end := series.Midnight(midnight, 1)
	edges := []int64{midnight.Unix()}
	for since := length; edges[len(edges)-1] < end.Unix(); since += length {
		edge := midnight.Add(since)
		if length > time.Hour {
			edge = series.WallClock(midnight, 0, since)
		}
		edges = append(edges, min(edge.Unix(), end.Unix()))
	}
	return slices.Compact(edges)
}
