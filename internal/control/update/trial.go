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
	rehearsals   = 7
	triedRecords = 8
	triedBytes   = 1 << 20
	// maxDecisionTime keeps a model from holding up the setpoint, which is renewed every 5 s.
	maxDecisionTime = 4 * time.Second
	// historyMargin covers a plan that is made ahead of its day.
	historyMargin = 3 * 24 * time.Hour
)

// site is what a new model is held against. It is a copy, for use beside the controller's goroutine.
type site struct {
	running, configured *model.Model
	limits              message.SiteLimits
	log                 statedir.Live
	now                 time.Time
}

func (u *Updater) site() site {
	c := u.controller
	return site{running: c.Model(), configured: u.configured, limits: u.Site, log: c.Store().Live(), now: c.Now()}
}

// accepts returns why m must not run here, if there is a reason.
func (s site) accepts(m *model.Model, siteChanged bool) error {
	if err := sameInputs(m, s.running); err != nil {
		return fmt.Errorf("the model does not fit the site: %w", err)
	}
	if err := safely(func() error { return rehearseOn(m) }); err != nil {
		return fmt.Errorf("the model failed its trial on made-up inputs: %w", err)
	}
	if siteChanged {
		return nil
	}
	records, _ := s.log.Latest(triedRecords, triedBytes) // a log that cannot be read must not keep a model out
	if err := safely(func() error { return s.fits(m, records) }); err != nil {
		return fmt.Errorf("the model does not fit the site: %w; if the site has changed, sign it with --site-changed", err)
	}
	if len(records) == 0 || records[0].Command != nil {
		records = append(records, protocol.Record{Time: s.now})
	}
	before := s.try(s.running, records)
	for i, after := range s.try(m, records) {
		if before[i].err != nil {
			continue
		}
		if lacks := without(after.lacks, before[i].lacks); after.err == nil && len(lacks) > 0 {
			after.err = fmt.Errorf("it lacks values of %s, so send those first", phrase.FirstFew(lacks))
		}
		if after.err != nil {
			return fmt.Errorf("the model failed its trial on the site's inputs of %s: %w", records[i].Time.UTC().Format(time.RFC3339), after.err)
		}
	}
	return nil
}

func rehearseOn(m *model.Model) error {
	decide, err := dryrun.Decider(m)
	fastest := time.Duration(math.MaxInt64) // the least, since the board may be busy with other things
	for i := 0; err == nil && i < rehearsals; i++ {
		start := time.Now()
		err = decide(i)
		fastest = min(fastest, time.Since(start))
	}
	if err == nil && fastest > maxDecisionTime {
		return fmt.Errorf("a decision takes %v here, and the limit is %v", fastest.Round(time.Millisecond), maxDecisionTime)
	}
	rule, _ := m.NewRule()
	if err == nil && rule.OnRequest() {
		err = answer(rule, exampleRequest(m))
	}
	return err
}

// attempt is how a model fared with one decision.
type attempt struct {
	lacks []string
	err   error
}

// try has m decide at each record's time, on its request if it has one, from the stored series.
func (s site) try(m *model.Model, records []protocol.Record) []attempt {
	p := m.Parts().Problem
	attempts := make([]attempt, len(records))
	rule, _ := m.NewRule() // it did when the model was parsed
	history := series.NewHistory(p.Shared().Zone(), p.Sources())
	// The last two weeks keep the memory small where requests are rare.
	from := series.Latest(records[0].Time, s.now.Add(-14*24*time.Hour)).Add(-rule.Lookback() - historyMargin)
	_ = s.log.Fill(history, p.Sources(), from.Unix(), s.now.Add(historyMargin).Unix()) // then both models lack the same
	for i, record := range records {
		view := history.AsOf(record.Time.Truncate(time.Second))
		attempts[i].err = safely(func() error {
			if rule.OnRequest() {
				if record.Answer == nil {
					return errors.New("there is no request")
				}
				return answer(rule, problem.Request{Context: record.Context, History: view})
			}
			lacks, err := p.(problem.Scheduled).NewTrial(rule)(view, i)
			attempts[i].lacks = lacks
			return err
		})
	}
	return attempts
}

// answer also fails where the decoder has had to cover for the predictor.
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

func safely(work func() error) (err error) {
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
