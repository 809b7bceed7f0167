package update

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/dryrun"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A model is tried on so many made-up days, and on so many of the latest logged decisions.
	dryRunDays   = 7
	triedRecords = 8
	triedBytes   = 1 << 20
	// maxDecisionTime keeps a model from holding up the setpoint, which is renewed every 5 s.
	maxDecisionTime = 4 * time.Second
	// historyMargin covers a plan that is made ahead of its day.
	historyMargin = 3 * 24 * time.Hour
)

// site is what a new model is checked against. It is a snapshot, for use outside the controller's goroutine.
type site struct {
	running, configured *model.Model
	newItems            model.NewItems
	limits              message.SiteLimits
	log                 statedir.Live
	now                 time.Time
}

func (u *Updater) site() site {
	c := u.controller
	return site{running: c.Model(), configured: u.configured, newItems: c.NewItems(), limits: u.Site, log: c.Store().Live(), now: c.Now()}
}

// accepts returns why m must not run here, if there is a reason.
func (s site) accepts(m *model.Model, siteChanged bool) error {
	if err := sameInputs(m, s.running); err != nil {
		return fmt.Errorf("the model does not fit the site: %w", err)
	}
	if err := recovered(func() error { return dryRun(m) }); err != nil {
		return fmt.Errorf("the model failed its trial on made-up inputs: %w", err)
	}
	if siteChanged {
		return nil
	}
	records, _ := s.log.Latest(triedRecords, triedBytes) // a log that cannot be read must not block an update
	if err := recovered(func() error { return s.fits(m, records) }); err != nil {
		return fmt.Errorf("the model does not fit the site: %w; if the site has changed, sign it with --site-changed", err)
	}
	return s.tryOnRecords(m, records)
}

// tryOnRecords fails if m cannot make a logged decision, or a plan for now, that the running model can.
func (s site) tryOnRecords(m *model.Model, records []protocol.Record) error {
	if len(records) == 0 || records[0].Command != nil {
		records = append(records, protocol.Record{Time: s.now})
	}
	before := s.try(s.running, records)
	for i, after := range s.try(m, records) {
		if before[i].err != nil {
			continue
		}
		missing := without(after.missing, before[i].missing)
		if after.err == nil && len(missing) > 0 {
			after.err = fmt.Errorf("it lacks values of %s, so send those first", phrase.FirstFew(missing))
		}
		if after.err != nil {
			return fmt.Errorf("the model failed its trial on the site's inputs of %s: %w", records[i].Time.UTC().Format(time.RFC3339), after.err)
		}
	}
	return nil
}

// dryRun checks that m decides on made-up inputs, and fast enough.
func dryRun(m *model.Model) error {
	run, err := dryrun.New(m)
	if err != nil {
		return err
	}
	// The fastest run counts, since the board may be busy with other work.
	fastest := time.Duration(math.MaxInt64)
	for range dryRunDays {
		took, err := run.Decide()
		if err != nil {
			return err
		}
		fastest = min(fastest, took)
	}
	if fastest > maxDecisionTime {
		return fmt.Errorf("a decision takes %v here, and the limit is %v", fastest.Round(time.Millisecond), maxDecisionTime)
	}
	rule, _ := m.NewRule() // it succeeded when the model was parsed
	if rule.OnRequest() {
		return answer(rule, exampleRequest(m))
	}
	return nil
}

// attempt is the outcome of one trial decision.
type attempt struct {
	missing []string
	err     error
}

// try makes m decide at each record's time, on its request if it has one, from the stored series.
func (s site) try(m *model.Model, records []protocol.Record) []attempt {
	m, _ = s.newItems.AddTo(m)
	p := m.Parts().Problem
	attempts := make([]attempt, len(records))
	rule, _ := m.NewRule() // it succeeded when the model was parsed
	history := series.NewHistory(p.Shared().Zone(), p.Sources())
	if rule.OnRequest() {
		history.Pack()
	}
	// The last two weeks keep the memory small where requests are rare.
	from := series.Latest(records[0].Time, s.now.Add(-14*24*time.Hour)).Add(-rule.Lookback() - historyMargin)
	_ = s.log.Fill(history, p.Sources(), from.Unix(), s.now.Add(historyMargin).Unix()) // after a failure, both models miss the same values
	for i, record := range records {
		view := history.AsOf(record.Time.Truncate(time.Second))
		attempts[i].err = recovered(func() error {
			if rule.OnRequest() {
				if record.Answer == nil {
					return errors.New("there is no request")
				}
				return answer(rule, problem.Request{Context: record.Context, History: view})
			}
			missing, err := p.(problem.Scheduled).NewTrial(rule)(view, i)
			attempts[i].missing = missing
			return err
		})
	}
	return attempts
}

// answer decides on a request. It also fails if the predictor's values are unusable, which the decoder would hide.
func answer(rule *model.Rule, request problem.Request) error {
	var decision problem.Decision
	if err := rule.Decide(&decision, request); err != nil {
		return err
	}
	if slices.ContainsFunc(append(decision.Raw, decision.Values...), func(v float64) bool { return !(math.Abs(v) < 1e15) }) {
		return errors.New("the predictor gave values that are not usable numbers")
	}
	return nil
}

// recovered returns a panic in work as an error.
func recovered(work func() error) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return work()
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
