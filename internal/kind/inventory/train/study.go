package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	fewestExamples = 10
	foldCount      = 5
	// Past mostCrossValidated rows without dates, the latest fifth is enough to validate on.
	mostCrossValidated = 50_000
)

// study is the training data, as every candidate sees it.
type study struct {
	*sales.Ledger
	// entries counts the ledger's entries before data.test_from, and examples lists those that are learnt from.
	entries  int
	examples []int
	// blocks splits the examples. Each of the last folds blocks is held out once.
	blocks [][]int
	folds  int
	// validates is false if the user wants nothing held out. Linear fits still use the folds for their penalty.
	validates bool

	asked    *sales.Requests
	holidays *holiday.Calendar
	// forecast and periodRows are nil for rows without dates.
	forecast   *inventory.Forecast
	periodRows *periodRows
	// design is what the methods with one output for each item learn from. With dates, it is made when one of them is tried.
	design *design
	// estimated is the sales by entry and item, with estimates where they are missing or sold out.
	estimated []float64
	// By entry: what its order had to meet, and what it could order. Equal lists share their memory.
	demand [][]float64
	bounds []*inventory.OrderBounds

	// constant is the best constant order for all examples.
	constant   []float64
	example    map[string]any
	provenance model.Provenance
}

func newStudy(job train.Job) (*study, error) {
	rows, err := sales.OpenRows(job)
	if err != nil {
		return nil, err
	}
	training, _, err := contexts.Training(rows.Rows, job.Problem.Shared())
	if err != nil {
		return nil, err
	}
	p, catalog, err := sales.CloseSpec(job, rows, training)
	if err != nil {
		return nil, err
	}
	s := &study{}
	s.holidays, _ = holiday.Of(catalog.Holidays) // the spec's check has passed
	s.Ledger, err = sales.ReadLedger(p, catalog, rows, trainingNeeds, job.Warn)
	if err != nil {
		return nil, err
	}
	p.Inventory.DaysWithoutRows = s.DaysWithoutRows // a later, shorter export may not show it
	s.findEnd()
	caps, err := s.inspectSales(job.Warn)
	if err != nil {
		return nil, err
	}
	fields, err := s.fitFields(training, job.Warn)
	if err != nil {
		return nil, err
	}
	s.dropSpikes(caps)
	s.asked, err = sales.NewRequests(s.Ledger, fields, s.LimitColumns())
	if err != nil {
		return nil, err
	}
	if err := s.estimateDemand(fields, caps, job.Warn); err != nil {
		return nil, err
	}
	if err := s.findExamples(); err != nil {
		return nil, err
	}
	s.split()
	s.constant = s.bestConstant(s.examples)
	s.setExample(fields)
	return s, nil
}

// findEnd ends the training data at its last period with sales: rows after it only hold tomorrow's context.
func (s *study) findEnd() {
	s.entries = s.Len()
	end := s.Problem.TestFrom()
	for s.entries > 1 && (!s.HasSales(s.entries-1) || !end.IsZero() && !s.Days[s.entries-1].Before(end)) {
		s.entries--
	}
	s.provenance.CostUnit = "per " + s.Unit()
	if s.Dated() {
		s.provenance.From = s.Days[0].UTC()
		s.provenance.To = s.StartOf(s.Number(s.entries-1) + 1).UTC()
	}
}

// estimateDemand reads the features, and estimates from them the demand that the sales do not show.
func (s *study) estimateDemand(fields recipe.Fields, caps []float32, warn func(string, ...any)) (err error) {
	if !s.Dated() {
		s.design, err = s.newDesign(s.contextRecipe(fields), warn)
		if err == nil {
			s.estimated, err = s.estimateUndated(caps)
		}
		return err
	}
	s.forecast = s.forecastRecipe(fields)
	s.periodRows, err = s.readPeriodRows(warn)
	if err == nil {
		s.estimated, err = s.setTargets(s.periodRows)
	}
	return err
}

// findExamples finds what each entry's order could be and had to meet, and lists the entries for which that is known.
func (s *study) findExamples() error {
	c := s.Catalog
	s.demand = make([][]float64, s.entries)
	s.bounds = make([]*inventory.OrderBounds, s.entries)
	live := inventory.NewLive(c)
	fixed := c.NewBounds()
	varies := c.HoldsStock() || c.Horizon() > 1 || slices.ContainsFunc(s.LimitColumns(), s.Rows.Has)
	context := map[string]any{}
	for entry := range s.entries {
		number := s.Number(entry)
		s.bounds[entry] = fixed
		if varies {
			bounds := c.NewBounds()
			bounds.Placed = number - c.Lead
			s.asked.ReadContext(context, number)
			if _, err := live.ReadLimits(bounds, context, nil); err != nil {
				return fmt.Errorf("%s: %w", s.Place(number), err)
			}
			s.bounds[entry] = &inventory.OrderBounds{
				Stock: shareIfEqual(s.steadyStock(bounds.Placed), fixed.Stock), Capacity: bounds.Capacity,
				Min: shareIfEqual(bounds.Min, fixed.Min), Max: shareIfEqual(bounds.Max, fixed.Max),
			}
			c.CountStock(s.bounds[entry], nil)
		}
		demand := s.Covered(make([]float64, s.Items()), s.estimated, number, math.NaN())
		s.demand[entry] = shareIfEqual(demand, s.estimated[entry*s.Items():][:s.Items()])
		if s.HasSales(entry) && !slices.ContainsFunc(demand, math.IsNaN) && slices.Contains(live.Closed, false) {
			s.examples = append(s.examples, entry)
		}
	}
	s.provenance.Examples = len(s.examples)
	if len(s.examples) < fewestExamples {
		return train.TooLittleData("the training data has %d days or rows with all the sales that an order covers, and a rule needs at least %d", len(s.examples), fewestExamples)
	}
	return nil
}

// shareIfEqual returns known in the place of values that equal it.
func shareIfEqual(values, known []float64) []float64 {
	if slices.Equal(values, known) {
		return known
	}
	return values
}

// steadyStock returns each item's demand over the lead time before an order, which is about what is then on hand
// and on order. Gradients need some stock for each example alone. Validation replays the real one.
func (s *study) steadyStock(placed int) []float64 {
	c := s.Catalog
	stock := make([]float64, s.Items())
	demand := make([]float64, s.Items())
	for back := 1; back < c.Horizon(); back++ {
		for j, value := range s.ValuesAt(demand, s.estimated, placed-back) {
			if c.Items[j].CarriesOver && back <= c.Window(j, placed).Arrival && sales.IsKnown(value) {
				stock[j] += value
			}
		}
	}
	return stock
}

// setExample keeps a request that the model can answer. A chain's own would take a third of the file, so the first item stands for all.
func (s *study) setExample(fields recipe.Fields) {
	last := s.examples[len(s.examples)-1]
	s.example = map[string]any{}
	s.asked.ReadContext(s.example, s.Number(last))
	if s.Long() {
		full := s.example
		s.example = map[string]any{}
		for _, field := range fields.List {
			_, value := inventory.Lookup(full, inventory.ScopedKeys(s.Catalog.Names[0], len(s.Catalog.Keys), field.Name))
			if value != nil {
				s.example[field.Name] = value
			}
		}
	}
	if s.Dated() {
		s.example[recipe.DateField] = s.Place(s.Number(last))
	}
	for j, item := range s.Catalog.Items {
		if item.CarriesOver {
			s.example[item.Name+"."+inventory.OnHand] = math.Round(s.bounds[last].Stock[j])
		}
	}
}

// cells counts the training entries times the items.
func (s *study) cells() int { return s.entries * s.Items() }

// split cuts the examples into runs of consecutive ones, since neighbouring days resemble each other.
func (s *study) split() {
	n := len(s.examples)
	percent := s.Problem.Train.ValidationPercent
	s.validates = spec.Or(percent, 1) > 0
	if s.validates && (percent != nil || !s.Dated() && n > mostCrossValidated) {
		held := max(2, learn.HeldOut(n, spec.Or(percent, 100/foldCount)))
		fold := learn.RollingFolds(s.examples, held, 1)[0]
		s.blocks = [][]int{fold.Train, fold.Validation}
		s.folds = 1
		return
	}
	s.folds = foldCount
	for _, fold := range learn.CrossFolds(s.examples, n, foldCount) {
		s.blocks = append(s.blocks, fold.Validation)
	}
}

// heldBlock returns the number of the block that a fold holds out.
func (s *study) heldBlock(fold int) int { return len(s.blocks) - s.folds + fold }

// fold returns the examples that a fold learns from, and those that it holds out.
func (s *study) fold(fold int) (train, held []int) {
	k := s.heldBlock(fold)
	return slices.Concat(slices.Delete(slices.Clone(s.blocks), k, k+1)...), s.blocks[k]
}

// heldShare returns a fold's share of all that is held out.
func (s *study) heldShare(fold int) float64 {
	if s.folds == 1 {
		return 1
	}
	return float64(len(s.blocks[fold])) / float64(len(s.examples))
}

// held returns every example that some fold holds out.
func (s *study) held() []int { return slices.Concat(s.blocks[s.heldBlock(0):]...) }
