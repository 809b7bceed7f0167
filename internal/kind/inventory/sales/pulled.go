package sales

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

// OpenRows returns the job's rows that can be believed, with a controller's history in the shape that the spec gives the user's own files.
func OpenRows(job train.Job) (ScreenedRows, error) {
	if job.Files != nil {
		err := job.Files.LayOutPulled(func(h *historyfile.History, own *table.Rows) ([]string, [][]string) {
			s := newSalesTable(job.Problem.(*inventory.Problem), h)
			s.addDays(own)
			return s.Header, s.Rows
		})
		if err != nil {
			return ScreenedRows{}, err
		}
	}
	rows, err := contexts.Open(job)
	if err != nil {
		return ScreenedRows{}, err
	}
	return screenRows(rows, job.Problem.(*inventory.Problem), job.Warn)
}

// salesTable joins each day's sales with the context of the requests that ordered for it.
type salesTable struct {
	contexts.Builder
	settings inventory.Settings
	// periods has the calendar and the lead time alone, since the spec may not list its items yet.
	periods *inventory.Catalog
	zone    *time.Location
	history *historyfile.History
	items   []string
	// asked holds the requests by the period that they ordered for, oldest first.
	asked map[int][]historyfile.Request
}

func newSalesTable(p *inventory.Problem, h *historyfile.History) *salesTable {
	s := &salesTable{settings: p.Inventory, zone: p.Zone(), history: h, asked: map[int][]historyfile.Request{}}
	s.periods = p.Inventory.Periods()
	for _, name := range h.Names() {
		item, ok := inventory.ItemOfSeries(name)
		if ok && strings.Count(item, inventory.Separator) >= len(s.settings.Keys)-1 {
			s.items = append(s.items, item)
		}
	}
	for _, id := range h.RequestIDs() {
		request := h.Requests[id]
		day := s.periods.LoggedDelivery(request.Time.In(s.zone), request.Cells()[recipe.DateField])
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
	calendar := s.periods.Calendar
	days := map[int]time.Time{}
	for _, item := range s.items {
		for _, p := range s.history.Series[inventory.SeriesOf(item).Sales].Points() {
			number := calendar.Number(time.Unix(p.Start, 0).In(s.zone))
			if !calendar.Start(number+1, s.zone).After(s.history.AsOf) {
				days[number] = calendar.Start(number, s.zone)
			}
		}
	}
	if own != nil {
		for _, t := range own.CopyTimes() {
			delete(days, calendar.Number(t))
		}
	}
	for _, number := range slices.Sorted(maps.Keys(days)) {
		context := map[string]string{}
		for _, request := range s.asked[number] {
			maps.Copy(context, request.Cells())
		}
		// A value with a date is another day's, and a delivery under way is no hint of the demand.
		maps.DeleteFunc(context, func(key, _ string) bool {
			_, _, dated := inventory.CutDate(key)
			return dated || strings.HasSuffix(key, "."+inventory.Like) || strings.HasSuffix(key, "."+inventory.ExpectedRate)
		})
		if len(s.settings.Keys) > 0 {
			s.addLong(days[number], context)
		} else {
			s.addWide(days[number], context)
		}
	}
}

// value returns a series' value for a day as the rule reads it, or "".
func (s *salesTable) value(name string, day time.Time) string {
	held := s.history.Series[name]
	if held == nil {
		return ""
	}
	mean, known := held.Mean(day.Unix(), series.Midnight(day, 1).Unix())
	if !known {
		return ""
	}
	return strconv.FormatFloat(mean, 'f', -1, 64)
}

// fillSoldOut flags a day that the controller was told of as sold out, or on which its own order was sold to the last unit.
func (s *salesTable) fillSoldOut(column, item string, day time.Time) {
	names := inventory.SeriesOf(item)
	flag := s.value(names.SoldOut, day)
	order := s.value(names.Ordered, day)
	if order != "" && order != "0" && order == s.value(names.Sales, day) && s.settings.ShelfLifeDays == nil {
		flag = "1"
	}
	if flag != "" || s.settings.SoldOut != "" {
		s.Fill(column, cmp.Or(flag, "0"))
	}
}

func (s *salesTable) addWide(day time.Time, context map[string]string) {
	s.Add(day.Format(time.DateOnly))
	for _, item := range s.items {
		s.Fill(item, s.value(inventory.SeriesOf(item).Sales, day))
		delete(context, item)
		s.fillSoldOut(item+"."+SoldOutColumn(&s.settings), item, day)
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
		field := key[len(scope):]
		if field != DemandColumn(&s.settings) && (scope != "" || keys < 2 || !strings.Contains(field, inventory.Separator)) {
			scopes[scope] = append(scopes[scope], field)
		}
	}
	for _, item := range s.items {
		s.Add(append([]string{day.Format(time.DateOnly)}, strings.SplitN(item, inventory.Separator, keys)...)...)
		s.Fill(DemandColumn(&s.settings), s.value(inventory.SeriesOf(item).Sales, day))
		s.fillSoldOut(SoldOutColumn(&s.settings), item, day)
		for _, scope := range inventory.ScopedKeys(item, keys, "") {
			for _, field := range scopes[scope] {
				s.Fill(field, context[scope+field])
			}
		}
	}
}
