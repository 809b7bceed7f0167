package web

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

const shownAnswers = 10

// orderReply is the latest answer to a request, such as a shop's order.
type orderReply struct {
	// Answers are the latest, newest first. Table holds the first of them.
	Answers []answerSummary `json:"answers"`
	Table   problem.Table   `json:"table"`
}

type answerSummary struct {
	Time     time.Time          `json:"time"`
	ID       json.RawMessage    `json:"id"`
	Total    float64            `json:"total"`
	Binding  []string           `json:"binding,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
	Measures map[string]float64 `json:"measures,omitempty"`
}

type encodedOrder struct {
	json []byte
	// csv is nil while there is no answer.
	csv []byte
}

func (p *Page) serveOrder(w http.ResponseWriter, _ *http.Request) {
	order, err := p.order()
	writeJSON(w, order.json, err)
}

func (p *Page) serveOrderCSV(w http.ResponseWriter, _ *http.Request) {
	order, err := p.order()
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case order.csv == nil:
		http.Error(w, "no request has been answered yet", http.StatusNotFound)
	default:
		w.Header().Set("Content-Type", "text/csv; charset=utf-8")
		w.Header().Set("Content-Disposition", `attachment; filename="order.csv"`)
		_, _ = w.Write(order.csv) // it fails only if the client has gone
	}
}

func (p *Page) order() (encodedOrder, error) {
	at, err := p.snapshot()
	if err != nil {
		return encodedOrder{}, err
	}
	return p.orders.get(at.revision, historyMaxAge, func() (order encodedOrder, err error) {
		reply := orderReply{Answers: []answerSummary{}}
		err = p.log.Back(recentBytes, func(record protocol.Record) bool {
			if record.Answer == nil {
				return false
			}
			if len(reply.Answers) == 0 {
				reply.Table = tableOf(record, at)
				order.csv = spreadsheet(reply.Table)
			}
			reply.Answers = append(reply.Answers, summaryOf(record))
			return len(reply.Answers) < shownAnswers
		})
		if err != nil {
			return order, err
		}
		order.json, err = json.Marshal(reply)
		return order, err
	})
}

func summaryOf(record protocol.Record) answerSummary {
	summary := answerSummary{Time: record.Time, ID: record.RequestID, Binding: record.Binding, Notes: record.Notes, Measures: record.Measures}
	for _, name := range slices.Sorted(maps.Keys(record.Decision)) {
		summary.Total += record.Decision[name]
	}
	return summary
}

// tableOf gives bare values if the kind has no reasons, or if another model answered, whose items may differ.
func tableOf(record protocol.Record, at snapshot) problem.Table {
	explainer, explains := at.problem().(problem.Explainer)
	if explains && record.Model == at.model.ID() {
		return explainer.Explain(problem.Logged{Context: record.Context, Decision: record.Decision, Raw: record.Raw, Binding: record.Binding})
	}
	table := problem.Table{Header: []string{"name", "value"}}
	if explains {
		table.Header = []string{"item", "order"}
	}
	for _, name := range slices.Sorted(maps.Keys(record.Decision)) {
		table.Rows = append(table.Rows, []any{name, record.Decision[name]})
	}
	return table
}

// spreadsheet returns CSV in which no text runs as a formula. Without the byte order mark, Excel misreads UTF-8.
func spreadsheet(table problem.Table) []byte {
	text := bytes.NewBufferString("\ufeff")
	out := csv.NewWriter(text)
	cells := make([]string, len(table.Header))
	for i, name := range table.Header {
		cells[i] = safetext.Cell(name)
	}
	_ = out.Write(cells) // a buffer takes all
	for _, row := range table.Rows {
		for i, value := range row {
			cells[i] = cellText(value)
		}
		_ = out.Write(cells)
	}
	out.Flush()
	return text.Bytes()
}

func cellText(value any) string {
	switch value := value.(type) {
	case string:
		return safetext.Cell(value)
	case float64:
		return strconv.FormatFloat(value+0, 'f', -1, 64) // +0 drops the sign of a negative zero
	}
	return ""
}
