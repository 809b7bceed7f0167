package inventory

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// The starts of the notes on items whose sales are not as expected.
const (
	NoSales     = "sales have stopped or not begun for "
	ShutHoliday = "in other years nothing sold on the holiday of "
	StaleSales  = "the last week's sales are missing for "
)

// The fields that tell of an item without sales, as in "pie.like".
const (
	Like         = "like"
	ExpectedRate = "expected_rate"
)

// ForecastReader is a Forecast's recipe.Reader.
type ForecastReader struct {
	recipe   *Forecast
	catalog  *Catalog
	shape    recipe.Shape
	calendar *holiday.Calendar
	keys     []itemKeys
	past     *profiler
	ahead    []futurePeriod
	// lately holds, for each FieldSeason, its mean over the latest periods.
	lately []float32
	// keyChanges holds the recent change of each value of each key.
	keyChanges []commonChange

	// By row: a prediction is its center plus its scale times the output. A scale of 0 marks a demand of 0.
	Centers, Scales []float64
	// trials holds what to order of each dead item to see whether it sells again.
	trials []float64

	row             []float32
	fields          map[string]any
	notes, ownNotes []string
}

// itemKeys are the keys of an item's values in a context, and the features of its groups.
type itemKeys struct {
	fields             [][]string
	closed             []string
	onHand, like, rate string
	groups             []int
	// changes are its places in the reader's keyChanges.
	changes []int
}

// futurePeriod is what all items share about a period that an order depends on.
type futurePeriod struct {
	date time.Time
	// holidays holds the flags from two days before it to two days after.
	holidays [5]bool
	// usuallyShut says that nothing has sales on its weekday or, if it is a holiday, on holidays.
	usuallyShut bool
	// shutHoliday says that it is a holiday on which nothing sold in any other year.
	shutHoliday bool
	// season is its factor, and seasonChange how far that is above the factor of the latest periods.
	season, seasonChange, nearSeasonChange float64
	// context holds the values that the request gives for this period alone.
	context map[string]any
}

// lookup returns the first of the keys that has a value for the period. Values without a date hold for every period.
func (p *futurePeriod) lookup(context map[string]any, keys []string) any {
	_, value := Lookup(p.context, keys)
	if value == nil {
		_, value = Lookup(context, keys)
	}
	return value
}

// Read implements recipe.Reader.
func (r *ForecastReader) Read(features []float32, input recipe.Input) (notes []string, err error) {
	c := r.catalog
	r.notes = r.notes[:0]
	placed, err := c.OrderPeriod(input.Context, input.History)
	if err != nil {
		return nil, err
	}
	if recipe.IsBlank(input.Context[recipe.DateField]) {
		if r.recipe.Strict {
			return nil, errNoDate
		}
		r.notes = append(r.notes, "the context lacks "+recipe.DateField+": ordered for "+c.Calendar.Text(placed+c.Lead))
	}
	r.readPast(placed, input.History)
	r.readFuture(placed, input.Context)
	clear(features)
	clear(r.Centers)
	clear(r.Scales)
	clear(r.keyChanges)
	var stale, stopped []string
	var common commonChange
	for j := range c.Items {
		if err := r.sumUp(j, input); err != nil {
			return nil, err
		}
		if r.past.dead || r.past.profile.level == 0 {
			stopped = append(stopped, c.Names[j])
			continue
		}
		if !slices.ContainsFunc(r.past.sold[:r.past.cycle], isNumber) && r.past.known < r.past.timescale.level || !slices.Contains(r.past.traded[:r.past.cycle], true) {
			stale = append(stale, c.Names[j])
		}
		recent := r.past.recent()
		common.add(&recent)
		for _, k := range r.keys[j].changes {
			r.keyChanges[k].add(&recent)
		}
		if err := r.writeRows(features, j, &recent, input.Context); err != nil {
			return nil, fmt.Errorf("for %s, %w", c.Names[j], err)
		}
	}
	for row := range r.Scales {
		if r.Scales[row] > 0 {
			r.writeChanges(features[row*r.shape.Inputs:][:r.shape.Inputs], row/(r.shape.Rows/len(c.Items)), &common)
		}
	}
	if stopped != nil {
		r.notes = append(r.notes, NoSales+phrase.FirstFew(stopped)+": took the demand as 0")
	}
	if stale != nil {
		r.notes = append(r.notes, StaleSales+phrase.FirstFew(stale)+": used earlier ones, or the average of the training data")
	}
	return r.notes, nil
}

func isNumber(value float64) bool { return !math.IsNaN(value) }

// Restore implements recipe.Reader.
func (r *ForecastReader) Restore(prediction []float64, outputs []float32) {
	width := r.shape.Outputs
	rowsPerItem := r.shape.Rows / len(r.trials)
	for row, center := range r.Centers {
		quantiles := prediction[row*width:][:width]
		for k := range quantiles {
			quantiles[k] = center + r.Scales[row]*float64(outputs[row*width+k]) + r.trials[row/rowsPerItem]
		}
		slices.Sort(quantiles)
	}
}

// sumUp sets r.past to item j's profile or, if the item has never sold, to what stands in for it.
func (r *ForecastReader) sumUp(j int, input recipe.Input) error {
	c := r.catalog
	item := &c.Items[j]
	past := r.past
	r.sumUpOwn(j, input)
	r.trials[j] = past.trialOrder(item)
	if past.profile.level > 0 {
		return nil
	}
	if j < len(r.recipe.Means) && r.recipe.Means[j] > 0 {
		offered := slices.ContainsFunc(past.demand, isNumber) || slices.Contains(past.traded, true) && !slices.Contains(past.soldOut, true)
		if !offered {
			past.startAt(float64(r.recipe.Means[j]))
		}
		return nil
	}
	like := item.Like
	named, ok := input.Context[r.keys[j].like].(string)
	if ok {
		like = named
	}
	rate := item.ExpectedRate
	given := input.Context[r.keys[j].rate]
	if !recipe.IsBlank(given) {
		var err error
		rate, err = recipe.Number(r.keys[j].rate, given)
		if err != nil || rate < 0 || rate > Largest {
			return fmt.Errorf("%s must be a number from 0 to %g", r.keys[j].rate, Largest)
		}
	}
	other, known := c.Find(like)
	switch {
	case like != "" && !known:
		return fmt.Errorf("%s is %.40q, which is not among the items", r.keys[j].like, like)
	case rate > 0:
		past.startAt(rate)
	case known:
		r.sumUpOwn(other, input)
	}
	return nil
}

func (r *ForecastReader) sumUpOwn(j int, input recipe.Input) {
	item := &r.catalog.Items[j]
	past := r.past
	past.read(j, input.History)
	count := input.Context[r.keys[j].onHand]
	if item.CarriesOver && !recipe.IsBlank(count) {
		onHand, err := recipe.Number(OnHand, count)
		if err == nil && onHand <= 0 { // the decoder refuses a count that is no number
			for age := range past.emptyShelfPeriods(r.catalog.Window(j, past.placed)) {
				past.soldOut[age] = true
			}
		}
	}
	past.sumUp(item)
}

// trialOrder returns a little to order of an item that the controller's own orders have kept off the shelf,
// since it could otherwise never sell again. The longer it has not sold, the rarer the trials.
func (p *profiler) trialOrder(item *Item) float64 {
	if item.CarriesOver || p.profile.level == 0 {
		return 0
	}
	since := slices.IndexFunc(p.ordered, func(order float64) bool { return order > 0 })
	if since < 0 {
		since = len(p.ordered)
	}
	wait := max(2, p.silence/7)
	if !p.dead {
		wait = max(wait, p.shortestGap)
	}
	if since < wait || p.silence < wait || !slices.Contains(p.ordered[:since], 0) || !p.dead && !p.sellsSeveral() {
		return 0
	}
	return max(0.1*p.profile.level, item.Pack)
}

// writeRows writes item j's row for each period ahead or, for totals, their mean over the periods that the order covers.
func (r *ForecastReader) writeRows(features []float32, j int, recent *recentSales, context map[string]any) error {
	inputs := r.shape.Inputs
	periods := r.shape.Rows / len(r.catalog.Items)
	from, to := r.catalog.Items[j].Covered(r.catalog.Window(j, r.past.placed))
	if !r.recipe.Totals {
		from = min(from, periods-1)
		if r.catalog.Items[j].ShelfLife > 0 || to > periods {
			from, to = 0, periods
		}
	}
	for ahead := from; ahead < to; ahead++ {
		if r.ahead[ahead].usuallyShut && to-from > 1 { // an order for that day alone shows that the shop opens
			continue
		}
		center, scale, err := r.writeRow(j, ahead, recent, context)
		if err != nil {
			return err
		}
		row, weight := j*periods+ahead, float32(1)
		if r.recipe.Totals {
			row, weight = j, 1/float32(to-from)
		}
		r.Centers[row] += center
		r.Scales[row] += scale
		for k, feature := range r.row {
			features[row*inputs+k] += weight * feature
		}
	}
	return nil
}

// writeRow sets r.row to the features of item j in a period ahead, and returns the center and the scale of its outputs.
func (r *ForecastReader) writeRow(j, ahead int, recent *recentSales, context map[string]any) (center, scale float64, err error) {
	const mostNotes = 8
	keys := &r.keys[j]
	future := &r.ahead[ahead]
	clear(r.row)
	closed := future.lookup(context, keys.closed)
	if closed == nil && future.shutHoliday {
		return 0, 0, nil
	}
	if closed != nil {
		flag, err := recipe.Number(r.catalog.Closed, closed)
		if err != nil || flag != 0 {
			return 0, 0, err
		}
	}
	center, scale = r.past.writeSalesFeatures(r.row, recent, ahead, future)
	effects := r.row[salesFeatures:][:calendarFeatures+r.recipe.Width()]
	r.writeCalendarFeatures(effects, future)
	for i, field := range r.recipe.List {
		r.fields[field.Name] = future.lookup(context, keys.fields[i])
	}
	r.ownNotes, err = r.recipe.Read(effects[calendarFeatures:], r.fields, r.ownNotes[:0])
	for _, note := range r.ownNotes {
		if len(r.notes) < mostNotes && !slices.Contains(r.notes, note) {
			r.notes = append(r.notes, note)
		}
	}
	for k, season := range r.recipe.FieldSeasons {
		effects[calendarFeatures+season.Feature] -= r.lately[k]
	}
	// The calendar and the context move the demand by a share of its usual size.
	strength := float32(center / scale * typicalNoise)
	for k := range effects {
		effects[k] *= strength
	}
	for _, group := range keys.groups {
		r.row[salesFeatures+len(effects)+group] = 1
	}
	return center, scale, err
}
