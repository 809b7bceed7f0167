package protocol

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/data/series"
)

// The topics of a pull. docs/updates.md describes them.
const (
	HistoryRequestTopic = "history/request"
	HistoryPageTopic    = "history/page"
)

// HistoryRequest asks for the page after a cursor.
type HistoryRequest struct {
	ID     string `json:"id"`
	Cursor string `json:"cursor"`
}

// HistoryPage answers a HistoryRequest.
type HistoryPage struct {
	ID    string `json:"id"`
	Error string `json:"error,omitempty"`
	// Cursor asks for the next page or, if Done, for what is logged later.
	Cursor string    `json:"cursor"`
	Done   bool      `json:"done"`
	Time   time.Time `json:"time"`

	Units map[string]string `json:"units,omitempty"`
	// Series holds [start, end, value], with times in Unix seconds.
	Series   map[string][][3]float64 `json:"series,omitempty"`
	Requests []LoggedRequest         `json:"requests,omitempty"`
	// Skipped counts the requests that are too large for a message.
	Skipped int `json:"skipped,omitempty"`
}

// LoggedRequest is a request that the controller has answered.
type LoggedRequest struct {
	DecisionID uint64          `json:"decision_id"`
	Time       time.Time       `json:"time"`
	Context    json.RawMessage `json:"context"`
}

// IsMidPass reports whether a cursor is that of a page that was not Done.
func IsMidPass(cursor string) bool { return gjson.Get(cursor, "pass").IsObject() }

// AddTo adds the page's values and requests to h. It adds none if it fails.
func (p HistoryPage) AddTo(h *historyfile.History) error {
	for name, unit := range p.Units {
		if err := h.SetUnit(name, unit); err != nil {
			return err
		}
	}
	for _, r := range p.Requests {
		if len(r.Context) == 0 || r.Context[0] != '{' {
			return errors.New("a request's context is not a JSON object")
		}
	}
	for name, values := range p.Series {
		for _, v := range values {
			h.Put(name, series.Point{Start: int64(v[0]), End: int64(v[1]), Value: v[2]})
		}
	}
	for _, r := range p.Requests {
		h.Requests[r.DecisionID] = historyfile.Request{Time: r.Time, Context: string(r.Context)}
	}
	h.Cursor = p.Cursor
	return nil
}
