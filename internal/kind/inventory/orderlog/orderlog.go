// Package orderlog turns the log of a shop's controller into a page of its orders.
package orderlog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/report"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

const (
	maxLineBytes = 64 << 20
	mostRows     = 30
)

// Log holds the answers of a controller's log. The zero value is ready.
type Log struct {
	records []protocol.Record
}

// IsOrder reports whether the start of a log is that of an answer to a request.
func IsOrder(start []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	return bytes.Contains(line, []byte(`"context":`))
}

// Read adds the lines of `edgeruled log`. Name is what messages call r.
func (l *Log) Read(name string, r io.Reader) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var record protocol.Record
		if err := json.Unmarshal(lines.Bytes(), &record); err != nil {
			return fmt.Errorf("%s:%d: not a line of edgeruled log: %w", name, number, err)
		}
		if record.Answer == nil {
			return fmt.Errorf("%s:%d: the line is no order, and the earlier ones are", name, number)
		}
		record.Raw = nil
		record.Context = map[string]any{recipe.DateField: record.Context[recipe.DateField]}
		l.records = append(l.records, record)
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Empty reports whether the log has no order.
func (l *Log) Empty() bool { return len(l.records) == 0 }

// Page returns the page of the orders. A later request for the same delivery replaces an earlier one.
func (l *Log) Page(settings inventory.Settings, zone *time.Location) (report.Page, error) {
	if l.Empty() {
		return report.Page{}, errors.New("the log has no orders")
	}
	periods := settings.Periods()
	slices.SortStableFunc(l.records, func(a, b protocol.Record) int { return a.Time.Compare(b.Time) })
	final := map[int]*protocol.Answer{}
	for _, record := range l.records {
		date, _ := record.Context[recipe.DateField].(string)
		final[periods.LoggedDelivery(record.Time.In(zone), date)] = record.Answer
	}
	deliveries := slices.Sorted(maps.Keys(final))
	units := map[string]float64{}
	binding := map[string]float64{}
	notes := map[string]float64{}
	line := report.Series{Name: "ordered"}
	total := 0.0
	for _, delivery := range deliveries {
		answer := final[delivery]
		ordered := 0.0
		for _, item := range slices.Sorted(maps.Keys(answer.Decision)) {
			units[item] += answer.Decision[item]
			ordered += answer.Decision[item]
		}
		for _, name := range answer.Binding {
			binding[name]++
		}
		for _, note := range answer.Notes {
			notes[note]++
		}
		line.X = append(line.X, float64(periods.Calendar.Date(delivery).Unix()))
		line.Y = append(line.Y, ordered)
		total += ordered
	}

	var orders, troubles report.Section
	orders.Add(report.Figures{
		{Label: "Orders", Value: strconv.Itoa(len(deliveries)), Detail: "from " + phrase.Count(len(l.records), "request", "requests")},
		{Label: "Ordered", Value: report.Number(total), Unit: "units", Detail: "of " + phrase.Count(len(units), "item", "items")},
	}, report.Chart{Title: "Units for each delivery", YLabel: "units", Zone: time.UTC, Series: []report.Series{line}},
		largest(units, "The most ordered items", "item", "units"),
		report.Note("A log has the orders and not the sales. For costs, waste and lost sales, pull the controller's history and evaluate the model on it."))
	if len(binding) > 0 {
		troubles.Add(largest(binding, "Limits that held an order back", "limit", "orders"))
	}
	if len(notes) > 0 {
		troubles.Add(largest(notes, "Notes", "note", "orders"))
	}
	span := report.DateRange(periods.Calendar.Date(deliveries[0]), periods.Calendar.Date(deliveries[len(deliveries)-1]+1))
	return report.Page{Title: "Orders", Subtitle: span, Sections: []report.Section{orders, troubles}}, nil
}

// largest returns a table of the names with the largest values.
func largest(values map[string]float64, title string, header ...string) report.Table {
	names := slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b))
	})
	table := report.Table{Title: title, Header: header}
	for _, name := range names[:min(mostRows, len(names))] {
		table.Add(name, report.Fixed(values[name], 0))
	}
	return table
}
