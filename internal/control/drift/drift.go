// Package drift tells whether a site still is as the model's training data was:
// whether its inputs lie in that range, and whether the results keep up with those at validation.
package drift

import (
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

const (
	day = 24 * time.Hour
	// resultDays are scored, and give the requests' inputs.
	resultDays = 28
	// At most so many of the newest requests are read, and so many bytes of the log.
	mostRequests = 2000
	mostBytes    = 16 << 20
)

// Report is what the status says about drift.
type Report struct {
	// Until is the midnight that the assessed days end at.
	Until time.Time `json:"until"`
	// Inputs has those with values outside the training range, by name.
	Inputs map[string]Input `json:"inputs"`
	// Results is nil where they cannot be scored, or not yet.
	Results *Results `json:"results,omitempty"`
}

// Log is a site's past, as store.Live gives it.
type Log interface {
	Fill(history *series.History, sources []series.Source, from, to int64) error
	Back(bytes int, visit func(protocol.Record) bool) error
}

// Assess looks at the whole days before now. It keeps nothing, so neither a restart nor a new model has to wait for data.
func Assess(m *model.Model, log Log, now time.Time) (Report, error) {
	p := m.Parts().Problem
	// Answers are scored from the log, so only a schedule needs a rule and its memory.
	_, scheduled := p.(problem.Scheduled)
	var rule *model.Rule
	var err error
	if scheduled {
		rule, err = m.NewRule()
	}
	if err != nil {
		return Report{}, err
	}
	until := series.Midnight(now.In(p.Shared().Zone()), 0)
	from := series.Midnight(until, -resultDays)
	sources := p.Sources()
	if !scheduled {
		// No answer's score reads a sparse series.
		sources = slices.DeleteFunc(sources, func(s series.Source) bool {
			_, compared := m.Parts().Provenance.Ranges[s.Name]
			return s.Sparse && !compared
		})
	}
	history := series.NewHistory(until.Location(), sources)
	if !scheduled {
		history.Pack()
	}
	inputs := newInputs(m)
	results := newScorer(m, rule, history, until)
	if len(m.Parts().Provenance.Ranges) > 0 || results != nil {
		before := 7 * day // for an order's lead time
		if scheduled {
			before = rule.Lookback() + 3*day
		}
		if err := log.Fill(history, sources, from.Add(-before).Unix(), until.Add(2*day).Unix()); err != nil {
			return Report{}, err
		}
	}
	inputs.addSeries(history, until)
	if !scheduled {
		read := 0
		err = log.Back(mostBytes, func(record protocol.Record) bool {
			if record.Answer != nil && !record.Time.Before(from) {
				inputs.addContext(record.Context)
			}
			if record.Answer != nil && results != nil {
				results.AddAnswer(record.Time, record.Context, record.Decision)
			}
			read++
			return read < mostRequests && record.Time.After(from.Add(-resultDays*day))
		})
	}
	report := Report{Until: until, Inputs: inputs.report()}
	if results != nil {
		report.Results = judge(m.Parts().Provenance, results.Scores())
	}
	return report, err
}
