// Package history carries a controller's history to a workstation, a page at a time.
package history

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/model"
)

// The topics of a pull. docs/updates.md describes them.
const (
	RequestTopic = "history/request"
	PageTopic    = "history/page"
)

// request asks for the page after a cursor.
type request struct {
	ID     string `json:"id"`
	Cursor string `json:"cursor"`
}

// page answers a request.
type page struct {
	ID    string `json:"id"`
	Error string `json:"error,omitempty"`
	// Cursor asks for the next page or, if Done, for what comes in future.
	Cursor string    `json:"cursor"`
	Done   bool      `json:"done"`
	Time   time.Time `json:"time"`

	Units map[string]string `json:"units,omitempty"`
	// Series holds [start, end, value], with times in Unix seconds.
	Series   map[string][][3]float64 `json:"series,omitempty"`
	Requests []answered              `json:"requests,omitempty"`
	// Skipped counts the requests that no message can hold.
	Skipped int `json:"skipped,omitempty"`
}

type answered struct {
	DecisionID uint64          `json:"decision_id"`
	Time       time.Time       `json:"time"`
	Context    json.RawMessage `json:"context"`
}

// readPage reads about so many bytes after a cursor. One that cannot be read is as none. M gives the units, and may be nil.
func readPage(log statedir.Live, m *model.Model, cursorText string, bytes int) (page, error) {
	var cursor statedir.Cursor
	if json.Unmarshal([]byte(cursorText), &cursor) != nil {
		cursor = statedir.Cursor{}
	}
	changes, err := log.Changes(cursor, bytes)
	if err != nil {
		return page{}, err
	}
	next, err := json.Marshal(changes.Next)
	p := page{Cursor: string(next), Done: changes.Next.Pass == nil, Units: map[string]string{}, Series: map[string][][3]float64{}}
	for name, points := range changes.Points {
		for _, point := range points {
			p.Series[name] = append(p.Series[name], [3]float64{float64(point.Start), float64(point.End), point.Value})
		}
		if m != nil && m.Parts().Problem.Shared().Series[name].Unit != "" {
			p.Units[name] = m.Parts().Problem.Shared().Series[name].Unit
		}
	}
	for _, record := range changes.Answers {
		if record.Context == nil {
			record.Context = map[string]any{}
		}
		context, _ := json.Marshal(record.Context) // it was read from JSON
		p.Requests = append(p.Requests, answered{record.ID, record.Time, context})
	}
	return p, err
}

// addTo puts the page into h, whole or not at all.
func (p page) addTo(h *historyfile.History) error {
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

// Export returns all the history in a state directory, whether or not its controller runs.
func Export(stateDir string) (*historyfile.History, error) {
	reader, err := statedir.OpenReader(stateDir)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return ExportLog(reader)
}

// ExportLog is Export for a log that is open.
func ExportLog(reader *statedir.Reader) (*historyfile.History, error) {
	h := historyfile.New()
	h.AsOf = time.Now()
	last, err := reader.Live().Latest(1, 1)
	var m *model.Model
	if len(last) > 0 {
		m, _ = model.Load(statedir.ModelPath(reader.Dir, last[0].Model)) // without it the file names no units
	}
	for p := (page{}); !p.Done && err == nil; {
		p, err = readPage(reader.Live(), m, h.Cursor, 1<<20)
		if err == nil {
			err = p.addTo(h)
		}
	}
	return h, err
}
