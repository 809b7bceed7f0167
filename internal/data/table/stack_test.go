package table

import (
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func TestHistoryIsDescribedByEntity(t *testing.T) {
	const history = `entity_id,state,last_changed
climate.hall,heat,2026-01-05T10:00:00.000Z
sensor.power,100,2026-01-05T10:00:00.000Z
sensor.power,unavailable,2026-01-05T10:10:00.000Z
sensor.power,200,2026-01-05T10:20:00.000Z
sensor.price,0.25,2026-01-05T10:00:00.000Z
`
	files, err := parse(history, spec.Data{})
	must(t, err)
	var out strings.Builder
	must(t, files.Describe(&out))
	for _, want := range []string{`climate.hall text: "heat"`, "sensor.power numbers from 100 to 200, 1 missing", "sensor.price numbers from 0.25 to 0.25"} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("want %q in\n%s", want, &out)
		}
	}
	files, err = parse(history+"sensor.price,0.2x,2026-01-05T11:00:00.000Z", spec.Data{})
	must(t, err)
	wantError(t, files.Describe(&out), `a.csv:7: "0.2x"`)
}
