package home

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

const maxPricePerKWh = 1e6

// Tariff is the [tariff] section.
type Tariff struct {
	// Currency is needed only where no price series names it.
	Currency string `toml:"currency,omitempty"`
	Import   *Rate  `toml:"import,omitempty"`
	Export   *Rate  `toml:"export,omitempty"`
	// PeakPerKW is paid on the highest import of any slot in a billing period.
	PeakPerKW float64 `toml:"peak_per_kw,omitempty"`
	// A billing period lasts BillingMonths, counted from January, and starts on BillingDay. Zero means 1.
	BillingDay    int `toml:"billing_day,omitempty"`
	BillingMonths int `toml:"billing_months,omitempty"`
	// Holidays is a region such as "DE-BW". Its public holidays and the HolidayDates are the day "holiday" of a time-of-use table.
	Holidays     string      `toml:"holidays,omitempty"`
	HolidayDates []spec.Date `toml:"holiday_dates,omitempty"`
}

// Rate is the price of one direction: the sum of its own series, if there is one, and these parts.
type Rate struct {
	SpotFactor float64 `toml:"spot_factor,omitempty"`
	// The spot part, which is SpotFactor times the spot price or else the direction's own series, stays within these.
	SpotFloorPerKWh *float64    `toml:"spot_floor_per_kwh,omitempty"`
	SpotCapPerKWh   *float64    `toml:"spot_cap_per_kwh,omitempty"`
	FixedPerKWh     float64     `toml:"fixed_per_kwh,omitempty"`
	TimeOfUse       []TimeOfUse `toml:"time_of_use,omitempty"`
}

// rate is a Rate in prices for each MWh.
type rate struct {
	// The price is factor·series + fixed + table. Series and table may be absent, and factor also converts the unit.
	series        string
	factor, fixed float64
	table         *timetable
	// The series' values count as at least lowest and at most highest.
	lowest, highest float64
}

func (s *Site) readTariff() (err error) {
	t := s.tariff
	s.Currency = strings.TrimSpace(t.Currency)
	s.imports, err = s.readRate("import", t.Import, ImportSeries)
	if err != nil {
		return err
	}
	s.exports, err = s.readRate("export", t.Export, ExportSeries)
	if err != nil {
		return err
	}
	if err := setHolidays(t, s.imports.table, s.exports.table); err != nil {
		return err
	}
	_, hasSpot := s.shared.Series[battery.PriceSeries]
	if hasSpot && !slices.Contains(s.PriceSeries(), battery.PriceSeries) {
		return spec.Invalid("series.price", "is not used: give spot_factor under [tariff.import] or [tariff.export], or remove it")
	}
	if s.Currency == "" || len(s.Currency) > 16 {
		return spec.Invalid("tariff.currency", `must name the currency of the prices, such as "EUR"`)
	}
	if !slices.Contains([]int{0, 1, 2, 3, 4, 6, 12}, t.BillingMonths) {
		return spec.Invalid("tariff.billing_months", "must divide a year, such as 1, 3 or 12, not %d", t.BillingMonths)
	}
	return cmp.Or(spec.Within("tariff.peak_per_kw", t.PeakPerKW, 0, 1e9), spec.Within("tariff.billing_day", cmp.Or(t.BillingDay, 1), 1, 28))
}

func (s *Site) readRate(direction string, given *Rate, ownSeries string) (r rate, err error) {
	key := "tariff." + direction
	_, hasOwn := s.shared.Series[ownSeries]
	_, hasSpot := s.shared.Series[battery.PriceSeries]
	if given == nil && !hasOwn {
		return r, spec.Invalid(key, "is missing: give [series.%s], or [%s] with spot_factor, fixed_per_kwh (0 for unpaid) or time_of_use", ownSeries, key)
	}
	given = cmp.Or(given, &Rate{})
	r.fixed = 1000 * given.FixedPerKWh
	switch {
	case given.SpotFactor != 0 && (hasOwn || !hasSpot):
		return r, spec.Invalid(key+".spot_factor", "needs [series.price], the spot price, in place of [series.%s]", ownSeries)
	case given.SpotFactor != 0:
		r.series = battery.PriceSeries
		r.factor = given.SpotFactor
	case hasOwn:
		r.series = ownSeries
		r.factor = 1
	}
	if r.series != "" {
		unit, err := battery.ParsePriceUnit("series."+r.series+".unit", s.shared.Series[r.series].Unit)
		if err != nil {
			return r, err
		}
		s.Currency = cmp.Or(s.Currency, unit.Currency)
		if !strings.EqualFold(s.Currency, unit.Currency) {
			return r, spec.Invalid("series."+r.series+".unit", "is in %s, and the tariff's other prices are in %s", unit.Currency, s.Currency)
		}
		r.factor *= unit.PerMWh
	}
	if err := r.setBounds(key, given); err != nil {
		return r, err
	}
	if len(given.TimeOfUse) > 0 {
		r.table, err = newTimetable(key+".time_of_use", given.TimeOfUse)
	}
	return r, cmp.Or(err, spec.Within(key+".spot_factor", given.SpotFactor, -1e3, 1e3), spec.Within(key+".fixed_per_kwh", given.FixedPerKWh, -maxPricePerKWh, maxPricePerKWh))
}

// setBounds turns the floor and the cap of the spot part into bounds on the series' values.
func (r *rate) setBounds(key string, given *Rate) error {
	r.lowest = math.Inf(-1)
	r.highest = math.Inf(1)
	if given.SpotFloorPerKWh == nil && given.SpotCapPerKWh == nil {
		return nil
	}
	if r.series == "" {
		return spec.Invalid(key, "has a floor or a cap, but no spot part: give spot_factor")
	}
	floor := spec.Or(given.SpotFloorPerKWh, -maxPricePerKWh)
	ceiling := spec.Or(given.SpotCapPerKWh, maxPricePerKWh)
	r.lowest = min(1000*floor/r.factor, 1000*ceiling/r.factor)
	r.highest = max(1000*floor/r.factor, 1000*ceiling/r.factor)
	return cmp.Or(
		spec.Within(key+".spot_floor_per_kwh", floor, -maxPricePerKWh, maxPricePerKWh),
		spec.Within(key+".spot_cap_per_kwh", ceiling, floor, maxPricePerKWh),
	)
}

// PriceSeries returns the names of the series that the tariff reads.
func (s *Site) PriceSeries() []string {
	return slices.Compact(slices.DeleteFunc([]string{s.imports.series, s.exports.series}, func(name string) bool { return name == "" }))
}

// Prices writes the prices of the slots between edges, with NaN where the view does not know one.
func (s *Site) Prices(imports, exports []float64, view series.View, edges []int64) {
	s.imports.read(imports, view, edges)
	s.imports.complete(imports, edges, s.shared.Zone())
	s.exports.read(exports, view, edges)
	s.exports.complete(exports, edges, s.shared.Zone())
}

func (r *rate) read(dst []float64, view series.View, edges []int64) {
	switch {
	case r.series == "":
		clear(dst)
	case math.IsInf(r.highest, 1):
		view.Read(dst, r.series, edges)
	default:
		for t := range dst {
			dst[t] = r.boundedMean(view, edges[t], edges[t+1])
		}
	}
}

// boundedMean applies the bounds to each price before it averages them, as the supplier does. It returns NaN if none is known.
func (r *rate) boundedMean(view series.View, from, to int64) float64 {
	var total, seconds float64
	for _, p := range view.Points(r.series, from, to) {
		overlap := float64(min(p.End, to) - max(p.Start, from))
		total += overlap * min(max(p.Value, r.lowest), r.highest)
		seconds += overlap
	}
	return total / seconds
}

// complete turns the series' values into prices.
func (r *rate) complete(values []float64, edges []int64, zone *time.Location) {
	for t := range values {
		values[t] = r.factor*values[t] + r.fixed
		if r.table != nil {
			values[t] += r.table.mean(edges[t], edges[t+1], zone)
		}
	}
}

// expect is Prices for one direction, with a price that is not known taken from
// the latest day that has it. It reports whether one that is due was missing,
// and whether the first slot has a price at all.
func (r *rate) expect(dst []float64, view series.View, edges []int64) (filled, found bool) {
	const day = 24 * 3600
	const daysBack = 3
	r.read(dst, view, edges)
	// Only today's prices count as missing here. The status reports late prices for tomorrow.
	due := min(view.PublishedUntil(r.series).Unix(), series.Midnight(view.Moment(), 1).Unix())
	var earlier [1]float64
	for t := range dst {
		filled = filled || math.IsNaN(dst[t]) && edges[t+1] <= due
		for back := int64(day); math.IsNaN(dst[t]) && back <= daysBack*day; back += day {
			at, ok := slices.BinarySearch(edges, edges[t]-back)
			if ok && !math.IsNaN(dst[at]) {
				dst[t] = dst[at]
				break
			}
			r.read(earlier[:], view, []int64{edges[t] - back, edges[t+1] - back})
			dst[t] = earlier[0]
		}
	}
	if math.IsNaN(dst[0]) {
		return filled, false
	}
	series.FillGaps(dst)
	r.complete(dst, edges, view.Moment().Location())
	return filled, true
}

// StepMinutes returns the longest slot, up to maxMinutes, in which no time-of-use price changes.
func (s *Site) StepMinutes(maxMinutes int) int {
	fits := func(table *timetable, minutes int) bool { return table == nil || table.fits(minutes) }
	for _, minutes := range []int{60, 30, 20, 15, 10} {
		if maxMinutes%minutes == 0 && fits(s.imports.table, minutes) && fits(s.exports.table, minutes) {
			return minutes
		}
	}
	return cellMinutes
}

// PeakPerW returns the price of a billing period's highest import.
func (s *Site) PeakPerW() float64 { return s.tariff.PeakPerKW / 1000 }

// BillingPeriod returns the billing period that holds at.
func (s *Site) BillingPeriod(at time.Time) (from, to time.Time) {
	firstDay := cmp.Or(s.tariff.BillingDay, 1)
	months := cmp.Or(s.tariff.BillingMonths, 1)
	year, month, day := at.In(s.shared.Zone()).Date()
	if day < firstDay {
		month--
	}
	month -= time.Month((int(month) + 11) % months)
	start := func(month time.Month) time.Time {
		return series.Midnight(time.Date(year, month, firstDay, 12, 0, 0, 0, s.shared.Zone()), 0)
	}
	return start(month), start(month + time.Month(months))
}
