package contexts

import (
	"slices"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/data/historyfile"
)

func TestLoggedRequestIsDatedOnTheDayThatItNames(t *testing.T) {
	history, asked := historyfile.New(), time.Date(2024, 3, 1, 17, 30, 0, 0, time.UTC)
	history.Requests[1] = historyfile.Request{Time: asked, Context: `{"date": "2024-03-04", "rain": 2}`}
	history.Requests[2] = historyfile.Request{Time: asked, Context: `{"rain": 3}`}
	header, rows := requestRows(history, nil, time.FixedZone("", -5*3600))
	want := [][]string{{"2024-03-04T17:30:00Z", "2"}, {"2024-03-01T17:30:00Z", "3"}}
	if !slices.Equal(header, []string{"time", "rain"}) || !slices.EqualFunc(rows, want, slices.Equal) {
		t.Errorf("got %v and %v", header, rows)
	}
}
