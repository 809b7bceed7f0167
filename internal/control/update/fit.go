package update

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// sameInputs checks what no update may change, since the stored history and the site's feeds depend on it.
func sameInputs(m, running *model.Model) error {
	wanted := m.Parts().Problem.Shared()
	have := running.Parts().Problem.Shared()
	if wanted.Kind != have.Kind {
		return fmt.Errorf("it is of the kind %s, and the running one of the kind %s", wanted.Kind, have.Kind)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted.Series)) {
		unit := wanted.Series[name].Unit
		old := have.Series[name].Unit
		if unit != "" && old != "" && !strings.EqualFold(unit, old) {
			return fmt.Errorf("it reads %s in %s, and the site gives it in %s", name, unit, old)
		}
	}
	return nil
}

// fits compares m with the running model and the latest decisions, which are all that is known about the site.
func (s site) fits(m *model.Model, records []protocol.Record) error {
	wanted := m.Parts().Problem.Shared()
	have := s.running.Parts().Problem.Shared()
	if wanted.Zone().String() != have.Zone().String() {
		return fmt.Errorf("its time zone is %s, and the site's is %s", wanted.Zone(), have.Zone())
	}
	added := without(slices.Sorted(maps.Keys(wanted.Series)), slices.Collect(maps.Keys(have.Series)))
	if len(added) > 0 {
		return fmt.Errorf("it reads %s, which the site does not supply", phrase.FirstFew(added))
	}
	plant, controlsHardware := m.Parts().Problem.(problem.Plant)
	if controlsHardware {
		return plant.MayReplace(s.running.Parts().Problem, s.configured.Parts().Problem, s.limits)
	}
	return cmp.Or(sameDecisions(m, s.running), s.suppliesFields(m, records))
}

// sameDecisions lets items come and go, but not most of them at once.
func sameDecisions(m, running *model.Model) error {
	wanted := decisionNames(m)
	have := decisionNames(running)
	kept := map[string]bool{}
	for _, name := range wanted {
		kept[name] = true
	}
	lost := slices.DeleteFunc(slices.Clone(have), func(name string) bool { return kept[name] })
	if 2*len(lost) > len(have) {
		return fmt.Errorf("it does not decide on %s, as the running one does", phrase.FirstFew(lost))
	}
	return nil
}

func decisionNames(m *model.Model) []string {
	rule, _ := m.NewRule() // it succeeded when the model was parsed
	var decision problem.Decision
	_ = rule.Decide(&decision, exampleRequest(m)) // the dry run has checked this
	return decision.Names
}

func exampleRequest(m *model.Model) problem.Request {
	p := m.Parts().Problem
	return problem.Request{Context: m.Parts().Example, History: series.NewHistory(p.Shared().Zone(), p.Sources()).AsOf(time.Now())}
}

// suppliesFields refuses a model that reads a new field which none of the latest requests has.
func (s site) suppliesFields(m *model.Model, records []protocol.Record) error {
	names := func(m *model.Model) (names []string) {
		for _, field := range recipe.FieldsOf(m.Parts().Recipe).List {
			names = append(names, field.Name)
		}
		return names
	}
	absent := without(names(m), names(s.running))
	for _, record := range records {
		for key := range cmp.Or(record.Answer, &protocol.Answer{}).Context {
			absent = slices.DeleteFunc(absent, func(field string) bool { return recipe.IsKeyOf(key, field) })
		}
	}
	if len(records) > 0 && len(absent) > 0 {
		return fmt.Errorf("it reads %s, which the site's requests do not hold", phrase.FirstFew(absent))
	}
	return nil
}
