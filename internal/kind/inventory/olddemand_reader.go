package inventory

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

const (
	jointLags  = 3
	pooledLags = 17
	// outputShare is the usual size of a forecast's error, as a share of the level.
	outputShare = 1.0 / 3
)

type demandReader struct {
	recipe         *Demand
	holidays       *holiday.Calendar
	sales, soldOut []string
	// fieldKeys lists the keys of each item's each field, and context holds one item's values.
	fieldKeys [][]string
	context   map[string]any

	edges           [LagDays + 1]int64
	days            [LagDays]float64
	lags            []lags
	centers, scales []float64
	notes, ownNotes []string
}

// lags sums up an item's sales before the order. All are daily quantities but the shares.
type lags struct {
	// level is the mean of all LagDays, and unit what the others are measured in.
	level, unit                  float64
	last, beforeLast, week, four float64
	// The weekdays that the order covers: in the last week, the last four and all eight.
	sameLast, sameFour, sameAll float64
	deviation                   float64
	zeroShare, soldOutShare     float64
	// dormant says that the item was on offer for weeks and never sold, as when it has left the range.
	dormant bool
}

func (r *demandReader) Read(features []float32, input recipe.Input) (lacks []string, err error) {
	d := r.recipe
	r.notes = r.notes[:0]
	day, err := r.deliveryDay(input)
	if err != nil {
		return nil, err
	}
	r.readSales(input.History, day)
	calendar := d.calendarWidth()
	r.readCalendar(features, day)
	if !d.Pooled {
		r.readJoint(features[calendar+d.Width():])
		r.notes, err = d.Read(features[calendar:], input.Context, r.notes)
		return r.notes, err
	}
	width := len(features) / len(d.Items)
	common := r.commonChange()
	for j := range d.Items {
		row := features[j*width:][:width]
		copy(row, features[:calendar])
		if err := r.readFields(row[calendar:], j, input.Context); err != nil {
			return nil, err
		}
		r.readPooled(row[calendar+d.Width():], j, common)
	}
	return r.notes, nil
}

func (r *demandReader) Restore(prediction []float64, outputs []float32) {
	for j, output := range outputs {
		prediction[j] = r.centers[j] + r.scales[j]*float64(output)
		if r.lags[j].dormant {
			prediction[j] = 0
		}
	}
}

func (r *demandReader) readFields(features []float32, j int, context map[string]any) (err error) {
	const mostNotes = 8
	d := r.recipe
	for i := range d.List {
		_, r.context[d.List[i].Name] = Lookup(context, r.fieldKeys[j*len(d.List)+i])
	}
	r.ownNotes, err = d.Read(features, r.context, r.ownNotes[:0])
	if err != nil {
		return fmt.Errorf("for %s, %w", d.Items[j], err)
	}
	for _, note := range r.ownNotes {
		if len(r.notes) < mostNotes && !slices.Contains(r.notes, note) {
			r.notes = append(r.notes, note)
		}
	}
	return nil
}

// readSales reads the days before the order is placed, and so nothing that the order could not know.
func (r *demandReader) readSales(history series.View, day time.Time) {
	d := r.recipe
	for k := range r.edges {
		r.edges[k] = series.Midnight(day, k-LagDays-d.LeadDays).Unix()
	}
	var stale, dormant []string
	for j := range d.Items {
		history.Read(r.days[:], r.sales[j], r.edges[:])
		slices.Reverse(r.days[:])
		r.lags[j] = r.sumUp(j)
		if !slices.ContainsFunc(r.days[:7], func(v float64) bool { return !math.IsNaN(v) }) {
			stale = append(stale, d.Items[j])
		}
		if d.SoldOut {
			history.Read(r.days[:28], r.soldOut[j], r.edges[LagDays-28:])
			for _, flag := range r.days[:28] {
				if flag > 0.5 {
					r.lags[j].soldOutShare += 1.0 / 28
					r.lags[j].dormant = false
				}
			}
		}
		if r.lags[j].dormant {
			dormant = append(dormant, d.Items[j])
		}
	}
	if dormant != nil {
		r.notes = append(r.notes, "the last eight weeks have no sale of "+phrase.FirstFew(dormant)+": took the demand as 0")
	}
	if stale != nil {
		r.notes = append(r.notes, StaleSales+phrase.FirstFew(stale)+": used earlier ones, or the average of the training data")
	}
}

// leaningMean is an average that leans on a prior as far as its values are missing.
type leaningMean struct{ sum, count float64 }

func (m *leaningMean) add(value float64) { m.sum, m.count = m.sum+value, m.count+1 }

func (m leaningMean) or(prior, full float64) float64 {
	weight := 2 * (1 - m.count/full)
	return (m.sum + weight*prior) / (m.count + weight)
}

// dropSpikes forgets a day or two above most, as slips. More of them are a real rise.
func (r *demandReader) dropSpikes(most float64) {
	const mostSlips = 2
	spikes := 0
	for _, sold := range r.days {
		if sold > most {
			spikes++
		}
	}
	for age := 0; spikes > 0 && spikes <= mostSlips && age < LagDays; age++ {
		if r.days[age] > most {
			r.days[age] = math.NaN()
		}
	}
}

// sumUp reads r.days, which are newest first and NaN where unknown.
func (r *demandReader) sumUp(j int) (l lags) {
	d := r.recipe
	r.dropSpikes(float64(d.Caps[j]))
	var all, week, four, zeros, deviation leaningMean
	var sameLast, sameFour, sameAll [7]leaningMean
	for age, sold := range r.days {
		if math.IsNaN(sold) {
			continue
		}
		sold = max(0, min(sold, float64(d.Caps[j])))
		r.days[age] = sold
		all.add(sold)
		zeros.add(0)
		if sold == 0 {
			zeros.sum++
		}
		sameAll[age%7].add(sold)
		if age < 28 {
			four.add(sold)
			sameFour[age%7].add(sold)
		}
		if age < 7 {
			week.add(sold)
			sameLast[age].add(sold)
		}
	}
	l.dormant = all.sum == 0 && all.count >= LagDays/2
	usual := float64(d.Means[j])
	l.level = all.or(usual, LagDays)
	l.unit = outputShare * (0.75*l.level + 0.25*usual + 1e-9)
	l.four = four.or(l.level, 28)
	l.week, l.zeroShare = week.or(l.four, 7), zeros.or(0, LagDays)

	var byWeekday [7]float64
	for k := range byWeekday {
		byWeekday[k] = sameAll[k].or(l.level, LagDays/7)
	}
	for age, sold := range r.days {
		if !math.IsNaN(sold) {
			deviation.add(math.Abs(sold - byWeekday[age%7]))
		}
	}
	l.deviation = deviation.or(l.unit, LagDays)
	// The latest days count by how they differed from their own weekday.
	l.last = l.level + sameLast[0].or(byWeekday[0], 1) - byWeekday[0]
	l.beforeLast = l.level + sameLast[1].or(byWeekday[1], 1) - byWeekday[1]
	from, to := d.cover(j)
	for offset, days := from, float64(to-from); offset < to; offset++ {
		k := 6 - (offset+d.LeadDays)%7
		l.sameAll += byWeekday[k] / days
		l.sameFour += sameFour[k].or(byWeekday[k], 4) / days
		l.sameLast += sameLast[k].or(byWeekday[k], 1) / days
	}
	return l
}

// relative returns how far a quantity is from a base, in units, held to what a network has seen.
func relative(quantity, base, unit float64) float32 {
	return float32(max(-recipe.MaxDeviations, min(recipe.MaxDeviations, (quantity-base)/unit)))
}

func (r *demandReader) readJoint(features []float32) {
	d := r.recipe
	for j := range d.Items {
		l, usual := &r.lags[j], float64(d.Means[j])
		from, to := d.cover(j)
		unit := outputShare * (usual + 1e-9)
		r.centers[j] = usual * float64(to-from)
		r.scales[j] = unit * float64(to-from)
		features[jointLags*j] = relative(l.four, usual, unit)
		features[jointLags*j+1] = relative(l.week, l.four, unit)
		features[jointLags*j+2] = relative(l.sameAll, l.level, unit)
	}
}

// commonChange returns how all items together stood to their levels: on the last day, in the last week, and on the weekdays covered.
func (r *demandReader) commonChange() (change [3]float32) {
	for j := range r.lags {
		l := &r.lags[j]
		for k, quantity := range [...]float64{l.last, l.week, l.sameAll} {
			change[k] += relative(quantity, l.level, l.unit) / float32(len(r.lags))
		}
	}
	return change
}

func (r *demandReader) readPooled(features []float32, j int, common [3]float32) {
	d, l := r.recipe, &r.lags[j]
	from, to := d.cover(j)
	r.centers[j] = l.level * float64(to-from)
	r.scales[j] = l.unit * float64(to-from)
	change := func(quantity float64) float32 { return relative(quantity, l.level, l.unit) }
	fractile := float32(d.Fractiles[j])/25 - 2
	noise := relative(l.deviation, 0, l.unit)
	own := [pooledLags]float32{
		change(l.last), change(l.beforeLast), change(l.week), change(l.four),
		change(l.sameLast), change(l.sameFour), change(l.sameAll), change(float64(d.Means[j])),
		common[0], common[1], common[2],
		noise - 1, float32(2 * l.zeroShare), float32(4 * l.soldOutShare),
		fractile, fractile * noise, float32(d.CarriesOver[j]),
	}
	features = features[copy(features, own[:]):]
	for _, trait := range d.Traits {
		for group := range trait.Count {
			features[group] = recipe.OneHot(group == int(trait.Groups[j]), trait.Count)
		}
		features = features[trait.Count:]
	}
}
