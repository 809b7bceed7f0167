package trainer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy"
	"github.com/edgerule/edgerule/internal/kind/energy/backtest"
	coremodel "github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/retrain"
	"github.com/edgerule/edgerule/model"
)

// EvaluateOptions are the settings of [Evaluate]. The zero value works.
type EvaluateOptions struct {
	// From and To bound the scored time, with To left out. A zero From is the end of
	// the model's training data, and a zero To the end of the files.
	From, To time.Time
	// RetrainEveryDays, unless it is 0, scores the model as if it had been retrained that often.
	RetrainEveryDays int
	// DeadBandW and MinChangeInterval are those of a battery's controller: a planned power
	// replaces the last one only if it differs by so much, and so much time has passed.
	DeadBandW         float64
	MinChangeInterval time.Duration
	// Log gets warnings.
	Log io.Writer
	// Progress gets each further share of any training that is done, from any goroutine.
	Progress func(share float64)
}

// Result is how a model did. Its JSON is that of `edgerule evaluate --json`, with the baselines.
type Result struct {
	// Cost is the mean of Costs, in Unit, such as "EUR/day".
	Cost float64
	Unit string
	// Costs holds the cost of each scored day, period or row, oldest first.
	Costs []float64
	// Times holds the start of each. It is nil for data without times.
	Times []time.Time

	full *train.Result
}

// WriteTable writes the model's and its baselines' results for a terminal.
func (r *Result) WriteTable(w io.Writer) error { return r.full.WriteTable(w) }

// WriteDecisions writes each decision as a row of CSV.
func (r *Result) WriteDecisions(w io.Writer) error { return r.full.Decisions.WriteCSV(w) }

// WriteReport writes a self-contained HTML page.
func (r *Result) WriteReport(w io.Writer) error { return r.full.WriteReport(w) }

// MarshalJSON implements [encoding/json.Marshaler].
func (r *Result) MarshalJSON() ([]byte, error) { return r.full.MarshalJSON() }

// Evaluate scores a model on the data files, which may be globs, as its controller would have decided.
//
// If From is zero and the model has learnt from all the rows, a stand-in is scored, with a warning:
// the same spec is trained without the last fifth of the data, and scored on that part.
func Evaluate(ctx context.Context, m *model.Model, dataPaths []string, options EvaluateOptions) (*Result, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	if len(dataPaths) == 0 {
		return nil, errors.New("there are no data files to score the model on")
	}
	core := (*coremodel.Model)(m)
	p := core.Parts().Problem
	simulation, err := options.simulation(p)
	if err != nil {
		return nil, err
	}
	files, err := table.Open(dataPaths, p.Shared().Data)
	if err != nil {
		return nil, err
	}
	job := train.Job{Problem: p, Files: files, Warn: train.Options{Log: options.Log}.Warnf, Simulation: simulation}
	defer job.TellFileWarnings()

	score := train.KindOf(p).Evaluate
	if options.RetrainEveryDays > 0 {
		score = func(m *coremodel.Model, job train.Job, span train.Span) (*train.Result, error) {
			return retrain.Backtest(ctx, m, job, span, options.RetrainEveryDays, options.Progress)
		}
	}
	span := train.Span{From: options.From, To: options.To}
	full, err := train.Score(ctx, core, job, span, score, train.Options{Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	costs := full.Costs
	return &Result{Cost: stat.Mean(costs.Values, nil), Unit: costs.Unit, Costs: costs.Values, Times: costs.Times, full: full}, nil
}

func (o EvaluateOptions) validate() error {
	switch {
	case !o.To.IsZero() && !o.To.After(o.From):
		return errors.New("the end of the scored time is not after its start")
	case o.RetrainEveryDays < 0:
		return fmt.Errorf("a model cannot be retrained every %d days", o.RetrainEveryDays)
	case !(o.DeadBandW >= 0) || math.IsInf(o.DeadBandW, 1):
		return fmt.Errorf("the dead band must be a power of 0 W or more, not %v", o.DeadBandW)
	case o.MinChangeInterval < 0 || o.MinChangeInterval > time.Hour:
		return fmt.Errorf("the least time between changes must be from 0 to 3600 seconds, not %v", o.MinChangeInterval.Seconds())
	}
	return nil
}

// simulation returns the value of train.Job.Simulation for a problem.
func (o EvaluateOptions) simulation(p problem.Problem) (any, error) {
	controller := backtest.Options{DeadBandW: o.DeadBandW, MinChangeInterval: o.MinChangeInterval}
	_, isBattery := p.(*energy.Problem)
	if isBattery {
		return controller, nil
	}
	if o.DeadBandW > 0 || o.MinChangeInterval > 0 {
		return nil, fmt.Errorf("a dead band and a least time between changes are for a battery, and this model's kind is %s", p.Shared().Kind)
	}
	return nil, nil
}
