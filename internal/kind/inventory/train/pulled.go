package train

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

// openRows returns the job's rows that can be believed, with a controller's history in the shape that the spec gives the user's own files.
func openRows(job train.Job) (screenedRows, error) {
	if job.Files != nil {
		err := job.Files.LayOutPulled(func(h *historyfile.History, own *table.Rows) ([]string, [][]string) {
			s := newSalesTable(job.Problem.(*inventory.Problem), h)
			s.addDays(own)
			return s.Header, s.Rows
		})
		if err != nil {
			return screenedRows{}, err
		}
	}
	rows, err := contexts.Open(job)
	if err != nil {
		return screenedRows{}, err
	}
	return screenRows(rows, job.Problem.(*inventory.Problem), job.Warn)
}

// salesTable joins each day's sales with the context of the requests that ordered for it.
type salesTable struct {
	contexts.Builder
	settings inventory.Settings
	zone     *time.Location
	history  *historyfile.History
	items    []string
	// asked holds the requests by the dayNumber that they ordered for, oldest first.
	asked map[int][]historyfile.Request
}

func newSalesTable(p *inventory.Problem, h *historyfile.History) *salesTable {
	s := &salesTable{settings: p.Inventory, zone: p.Zone(), history: h, asked: map[int][]historyfile.Request{}}
	for _, name := range h.Names() {
		if item, ok := inventory.ItemOfSeries(name); ok && strings.Count(item, inventory.Separator) >= len(s.settings.Keys)-1 {
			s.items = append(s.items, item)
		}
	}
	for _, id := range h.RequestIDs() {
		request := h.Requests[id]
		day := dayNumber(inventory.LoggedDelivery(request.Time.In(s.zone), request.Cells()[recipe.DateField], s.settings.LeadDays))
		s.asked[day] = append(s.asked[day], request)
	}
	s.Column(recipe.DateField)
	for _, key := range s.settings.Keys {
		s.Column(key)
	}
	return s
}

// addDays adds the days that have ended and have sales, and that the user's own files lack.
func (s *salesTable) addDays(own *table.Rows) {
	days := map[int]time.Time{}
	for _, item := range s.items {
		for _, p := range s.history.Series[inventory.SalesSeries(item)].Points() {
			day := series.Midnight(time.Unix(p.Start, 0).In(s.zone), 0)
			if !series.Midnight(day, 1).After(s.history.AsOf) {
				days[dayNumber(day)] = day
			}
		}
	}
	if own != nil {
		for _, t := range own.Times() {
			delete(days, dayNumber(t))
		}
	}
	for _, number := range slices.Sorted(maps.Keys(days)) {
		context := map[string]string{}
		for _, request := range s.asked[number] {
			maps.Copy(context, request.Cells())
		}
		if len(s.settings.Keys) > 0 {
			s.addLong(days[number], context)
		} else {
			s.addWide(days[number], context)
		}
	}
}

// value returns a series' value for a day as the rule reads it, or "".
func (s *salesTable) value(name string, day time.Time) string {
	edges := []int64{day.Unix(), series.Midnight(day, 1).Unix()}
	mean := []float64{0}
	held := s.history.Series[name]
	if held == nil || series.Resample(mean, held.Between(edges[0], edges[1]), edges) > 0 {
		return ""
	}
	return strconv.FormatFloat(mean[0], 'f', -1, 64)
}

func (s *salesTable) addWide(day time.Time, context map[string]string) {
	s.Add(day.Format(time.DateOnly))
	for _, item := range s.items {
		s.Fill(item, s.value(inventory.SalesSeries(item), day))
		delete(context, item)
		if s.settings.SoldOut != "" {
			s.Fill(item+"."+s.settings.SoldOut, cmp.Or(s.value(inventory.SoldOutSeries(item), day), "0"))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(context)) {
		s.Fill(key, context[key])
	}
}

func (s *salesTable) addLong(day time.Time, context map[string]string) {
	// A scope is what precedes a field in a key, such as "north:*.". The fields for all items have none.
	keys := len(s.settings.Keys)
	scopes := map[string][]string{}
	for _, item := range s.items {
		for _, scope := range inventory.ScopedKeys(item, keys, "") {
			scopes[scope] = nil
		}
	}
	for _, key := range slices.Sorted(maps.Keys(context)) {
		scope := key
		for known := false; !known; _, known = scopes[scope] {
			scope = scope[:strings.LastIndex(scope[:max(0, len(scope)-1)], ".")+1]
		}
		if field := key[len(scope):]; field != demandColumn(&s.settings) && (scope != "" || keys < 2 || !strings.Contains(field, inventory.Separator)) {
			scopes[scope] = append(scopes[scope], field)
		}
	}
	for _, item := range s.items {
		s.Add(append([]string{day.Format(time.DateOnly)}, strings.SplitN(item, inventory.Separator, keys)...)...)
		s.Fill(demandColumn(&s.settings), s.value(inventory.SalesSeries(item), day))
		if s.settings.SoldOut != "" {
			s.Fill(s.settings.SoldOut, cmp.Or(s.value(inventory.SoldOutSeries(item), day), "0"))
		}
		for _, scope := range inventory.ScopedKeys(item, keys, "") {
			for _, field := range scopes[scope] {
				s.Fill(field, context[scope+field])
			}
		}
	}
}
