// Package history reads a controller's logged series and requests, a page at a time, for edgerule pull and edgeruled export.
package history

import (
	"encoding/json"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
)

const exportPageBytes = 1 << 20

// readPage reads about so many bytes after a cursor, or from the start if the cursor is invalid.
// The model gives the units, and may be nil.
func readPage(log statedir.Live, m *model.Model, cursorText string, bytes int) (protocol.HistoryPage, error) {
	var cursor statedir.Cursor
	if json.Unmarshal([]byte(cursorText), &cursor) != nil {
		cursor = statedir.Cursor{}
	}
	changes, err := log.Changes(cursor, bytes)
	if err != nil {
		return protocol.HistoryPage{}, err
	}
	next, err := json.Marshal(changes.Next)
	if err != nil {
		return protocol.HistoryPage{}, err
	}
	page := protocol.HistoryPage{
		Cursor: string(next),
		Done:   changes.Next.Pass == nil,
		Units:  map[string]string{},
		Series: map[string][][3]float64{},
	}
	for name, points := range changes.Points {
		for _, point := range points {
			page.Series[name] = append(page.Series[name], [3]float64{float64(point.Start), float64(point.End), point.Value})
		}
		if m != nil && m.Parts().Problem.Shared().Series[name].Unit != "" {
			page.Units[name] = m.Parts().Problem.Shared().Series[name].Unit
		}
	}
	for _, record := range changes.Answers {
		if record.Context == nil {
			record.Context = map[string]any{}
		}
		context, _ := json.Marshal(record.Context) // it was read from JSON
		page.Requests = append(page.Requests, protocol.LoggedRequest{DecisionID: record.ID, Time: record.Time, Context: context})
	}
	return page, nil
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
	if err != nil {
		return nil, err
	}
	var m *model.Model
	if len(last) > 0 {
		m, _ = model.Load(statedir.ModelPath(reader.Dir, last[0].Model)) // without it the file names no units
	}
	for {
		page, err := readPage(reader.Live(), m, h.Cursor, exportPageBytes)
		if err != nil {
			return nil, err
		}
		if err := page.AddTo(h); err != nil {
			return nil, err
		}
		if page.Done {
			return h, nil
		}
	}
}
