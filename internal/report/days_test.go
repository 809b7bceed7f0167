package report

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestDaysKeepGapsAndClockChanges(t *testing.T) {
	zone, _ := time.LoadLocation("Europe/Berlin")
	midnight := time.Date(2024, 10, 27, 0, 0, 0, 0, zone).Unix() // of a day with 25 hours
	const hour = 3600
	d := Days{
		Zone: zone, Starts: []int64{midnight - hour, midnight, midnight + 4*hour}, Ends: []int64{midnight, midnight + hour, midnight + 5*hour},
		Panels:   []Panel{{Range: []float64{0, 300}, Series: []Series{{Mark: Steps, Y: []float64{1, 20.4, 50}}, {Y: []float64{7, 8, 9}}}}},
		Captions: map[string]string{"2024-10-27": "</script><img>"}, Choices: []Choice{{"<img>", "2024-10-27"}},
	}
	page := written(t, d)
	if strings.Contains(page, "<img") || !strings.Contains(page, `value="2024-10-27" min="2024-10-26"`) {
		t.Error(page)
	}
	packed, _ := d.pack(d.split())
	lines, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed)))
	if err != nil {
		t.Fatal(err)
	}
	var last packedDay
	for decoder := json.NewDecoder(lines); decoder.More(); {
		if err := decoder.Decode(&last); err != nil {
			t.Fatal(err)
		}
	}
	got := fmt.Sprint(last.Seconds, last.Clock[:4], last.Panels[0].Series)
	want := "[0 3600 10800 3600 72000] [0 3600 7200 3600] [[20 <nil> 30 <nil>] [7 1 <nil> 1 <nil>]]"
	if got != want {
		t.Error(got)
	}
}
