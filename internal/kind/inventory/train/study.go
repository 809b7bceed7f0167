package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
	"github.com/edgerule/edgerule/internal/train/learn"
)

const (
	fewestExamples = 10
	foldCount      = 5
	// Past mostCrossValidated rows of features, the latest fifth is enough to validate on.
	mostCrossValidated = 50_000
)

// study is the training data, as every candidate sees it.
type study struct {
	*ledger
	// entries counts the ledger's entries before data.test_from, and examples lists those that are learnt from.
	entries  int
	examples []int
	// blocks splits the examples. Each of the last folds blocks is held out once.
	blocks [][]int
	folds  int
	// validates is false if the user wants nothing held out. Linear fits still use the folds for their penalty.
	validates bool

	designs []*design
	// demand is what each entry's order had to meet, by entry and item, and rooms is what it could order.
	demand []float64
	rooms  []*inventory.Room

	// constant is the best constant order for all examples.
	constant   []float64
	example    map[string]any
	provenance model.Provenance
}

func newStudy(job train.Job) (*study, error) {
	rows, err := openRows(job)
	if err != nil {
		return nil, err
	}
	training, _, err := contexts.Training(rows.Rows, job.Problem.Shared())
	if err != nil {
		return nil, err
	}
	p, catalog, err := closeSpec(job, rows.Rows, training)
	if err != nil {
		return nil, err
	}
	s := &study{}
	s.ledger, err = readLedger(p, catalog, rows, job.Warn)
	if err != nil {
		return nil, err
	}
	p.Inventory.DaysWithoutRows = s.daysWithoutRows // a later, shorter export may not show it
	s.findEnd()
	caps, err := s.inspectSales(job.Warn)
	if err != nil {
		return nil, err
	}
	s.dropSpikes(caps)
	fields, err := s.fitFields(training, job.Warn)
	if err != nil {
		return nil, err
	}
	asked, err := newRequests(s.ledger, fields, s.limitColumns())
	if err != nil {
		return nil, err
	}
	if err := s.prepare(asked, fields, caps, job.Warn); err != nil {
		return nil, err
	}
	s.constant = s.bestConstant(s.examples)
	s.setExample(asked)
	return s, nil
}

// findEnd ends the training data at its last day with sales: rows after it only hold tomorrow's context.
func (s *study) findEnd() {
	s.entries = s.len()
	end := s.problem.TestFrom()
	for s.entries > 1 && (!s.hasSales(s.entries-1) || !end.IsZero() && !s.days[s.entries-1].Before(end)) {
		s.entries--
	}
	s.provenance.CostUnit = "per row"
	if s.dated() {
		s.provenance.From, s.provenance.To = s.days[0].UTC(), series.Midnight(s.days[s.entries-1], 1).UTC()
		s.provenance.CostUnit = "per day"
		if s.catalog.ReviewDays > 1 {
			s.provenance.CostUnit = "per order"
		}
	}
}

func (s *study) prepare(asked *requests, fields recipe.Fields, caps []float32, warn func(string, ...any)) error {
	if err := s.addDesigns(asked, fields, caps, warn); err != nil {
		return err
	}
	daily, err := s.dailyDemand(asked, caps)
	if err != nil {
		return err
	}
	s.demand = make([]float64, s.entries*s.items())
	s.rooms = make([]*inventory.Room, s.entries)
	live := inventory.NewLive(s.catalog)
	room := s.catalog.NewRoom()
	varies := s.catalog.HoldsStock() || slices.ContainsFunc(s.limitColumns(), s.rows.Has)
	for entry := range s.entries {
		number := s.number(entry)
		s.rooms[entry] = room
		if varies {
			s.rooms[entry] = s.catalog.NewRoom()
			if _, err := live.ReadLimits(s.rooms[entry], asked.request(number).Context, nil); err != nil {
				return fmt.Errorf("%s: %w", s.place(number), err)
			}
			s.guessStock(entry, daily)
		}
		demand := s.covered(s.demandOf(entry), daily, number)
		if s.hasSales(entry) && !slices.ContainsFunc(demand, math.IsNaN) && slices.Contains(live.Closed, false) {
			s.examples = append(s.examples, entry)
		}
	}
	s.provenance.Examples = len(s.examples)
	if len(s.examples) < fewestExamples {
		return train.TooLittleData("the training data has %d days or rows with all the sales that an order covers, and a rule needs at least %d", len(s.examples), fewestExamples)
	}
	s.split()
	return nil
}

func (s *study) addDesigns(asked *requests, fields recipe.Fields, caps []float32, warn func(string, ...any)) error {
	var recipes []recipe.Recipe
	if s.dated() {
		pooled := demandRecipe(s.ledger, fields, caps, s.entries)
		recipes = append(recipes, &pooled)
		joint := pooled
		if s.items() <= mostJointItems && asked.sharedByAll(fields) {
			joint.Pooled = false
			joint.Fractiles = nil
			joint.Traits = nil
			recipes = append(recipes, &joint)
		}
	} else {
		recipes = append(recipes, contextRecipe(s.ledger, fields))
	}
	tallies := make([]contexts.Tally, len(recipes))
	for i, r := range recipes {
		d, err := newDesign(r, asked, s.entries, &tallies[i])
		if err != nil {
			return err
		}
		if len(recipes) > 1 {
			d.suffix = []string{", pooled", ", by item"}[i]
		}
		s.designs = append(s.designs, d)
	}
	tallies[0].Tell(warn)
	return nil
}

func (s *study) demandOf(entry int) []float64 { return s.demand[entry*s.items():][:s.items()] }

// guessStock gives an entry the stock that ordering up to a steady level leaves: that level, less the demand since the last order.
func (s *study) guessStock(entry int, daily []float64) {
	c := s.catalog
	room := s.rooms[entry]
	d := s.designs[0]
	if !c.HoldsStock() {
		return
	}
	since := make([]float64, s.items())
	day := make([]float64, s.items())
	cover := float64(c.LeadDays + c.ReviewDays)
	for back := 1; back <= c.ReviewDays; back++ {
		for j, sold := range s.day(day, daily, s.number(entry)-c.LeadDays-back) {
			if !isKnown(sold) {
				sold = d.centers[entry*s.items()+j] / cover
			}
			since[j] += sold
		}
	}
	for j, item := range c.Items {
		cell := entry*s.items() + j
		if item.CarriesOver {
			room.Stock[j] = max(0, d.centers[cell]+d.scales[cell]/math.Sqrt(cover)-since[j])
		}
	}
	c.CountStock(room, nil)
}

// split cuts the examples into runs of consecutive ones, since neighbouring days resemble each other.
func (s *study) split() {
	n := len(s.examples)
	percent := s.problem.Train.ValidationPercent
	s.validates = spec.Or(percent, 1) > 0
	if s.validates && (percent != nil || n*s.designs[0].shape.Rows > mostCrossValidated) {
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
