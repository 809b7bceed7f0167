package control

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/host"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
)

// Replayed is the outcome of deciding a logged decision again.
type Replayed struct {
	Record protocol.Record
	// Skipped says why it could not be made again, and Difference how it came out otherwise. Both are empty for a match.
	Skipped, Difference string
}

// Replay makes each decision in a state directory's log again, from its logged inputs and model.
func Replay(stateDir string, visit func(Replayed)) error {
	reader, err := statedir.OpenReader(stateDir)
	if err != nil {
		return err
	}
	defer reader.Close()
	return ReplayLog(reader, visit)
}

// ReplayLog is Replay for a log that is open.
func ReplayLog(reader *statedir.Reader, visit func(Replayed)) error {
	repairedUpTo, err := reader.RepairedUpTo()
	if err != nil {
		return err
	}
	r := &replayer{dir: reader.Dir, values: map[string]*series.Series{}}
	return reader.Replay(r.put, func(record protocol.Record) error {
		replayed := r.replay(record)
		if replayed.Difference != "" && record.ID <= repairedUpTo {
			replayed = Replayed{Record: record, Skipped: "the log was damaged, and may lack values that it read"}
		}
		visit(replayed)
		return nil
	})
}

type replayer struct {
	dir    string
	values map[string]*series.Series

	// The rest is for the model with that id, unless it could not be loaded.
	id      string
	failure error
	model   *model.Model
	// problem and rule have the items that the last answer added to the model's.
	added   []string
	problem problem.Problem
	rule    *model.Rule
	// scheduled is nil for a model that decides on request.
	scheduled host.Replayer
}

func (r *replayer) put(name string, point series.Point) {
	if r.values[name] == nil {
		r.values[name] = &series.Series{}
	}
	r.values[name].Put(point)
}

func (r *replayer) load(id string) error {
	m, err := model.Load(statedir.ModelPath(r.dir, id))
	if err != nil {
		return err
	}
	r.model = m
	r.added = nil
	r.problem = m.Parts().Problem
	r.rule, err = m.NewRule()
	r.scheduled = nil
	kind, scheduled := host.KindOf(m)
	if err == nil && scheduled {
		r.scheduled, err = kind.NewReplayer(m)
	}
	return err
}

// addItems makes the rule decide on the items that a logged answer has.
func (r *replayer) addItems(logged *protocol.Answer) {
	p, ok := r.model.Parts().Problem.(problem.Extensible)
	if !ok {
		return
	}
	added, _ := p.NewAmong(slices.Collect(maps.Keys(logged.Decision)))
	if slices.Equal(added, r.added) {
		return
	}
	extended, _, _ := r.model.WithItems(added)
	r.added = added
	r.problem = extended.Parts().Problem
	r.rule, r.failure = extended.NewRule()
}

func (r *replayer) replay(record protocol.Record) Replayed {
	const unlogged = "it was made while the log could not be written"
	if record.Model != r.id {
		r.id = record.Model
		r.failure = r.load(record.Model)
	}
	if r.failure == nil && record.Answer != nil {
		r.addItems(record.Answer)
	}
	switch {
	case r.failure != nil:
		return Replayed{Record: record, Skipped: "its model is not kept: " + r.failure.Error()}
	case !json.Valid(record.Basis):
		return Replayed{Record: record, Skipped: unlogged}
	case r.scheduled == nil:
		return Replayed{Record: record, Difference: r.compareAnswer(record.Answer, r.view(record.Time))}
	}
	difference, err := r.scheduled(record, r.view(record.Time))
	if err != nil {
		return Replayed{Record: record, Skipped: unlogged}
	}
	return Replayed{Record: record, Difference: difference}
}

func (r *replayer) view(at time.Time) series.View {
	history := series.NewHistory(r.problem.Shared().Zone(), r.problem.Sources())
	for name, values := range r.values {
		held := history.Series(name)
		if held != nil {
			*held = *values
		}
	}
	return history.AsOf(at)
}

func (r *replayer) compareAnswer(logged *protocol.Answer, view series.View) string {
	var decision problem.Decision
	again, err := answer(r.rule, &decision, logged.Context, view)
	if err != nil {
		return "now an error: " + err.Error()
	}
	scale := 0.0
	if len(decision.Values) > 0 {
		scale = max(slices.Max(decision.Values), -slices.Min(decision.Values))
	}
	for _, name := range decision.Names {
		value, ok := logged.Decision[name]
		if !ok || host.Differs(value, again.Decision[name], scale) {
			return fmt.Sprintf("%s: logged %v, now %v", name, value, again.Decision[name])
		}
	}
	return ""
}
