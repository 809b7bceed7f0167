package table

import (
	"fmt"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
)

func TestTheRightColumnsAreFound(t *testing.T) {
	halfHours := "受渡日,時刻コード,価格\n"
	for slot := range 48 {
		halfHours += fmt.Sprintf("2024/01/01,%d,%d\n", slot+1, 7+slot%2)
	}
	for name, c := range map[string]struct {
		files        []string
		column, want string
	}{
		"a date of revision is not the time": {
			[]string{"USAGE_DATE,REVISION_DATE,USAGE_START_TIME,KWH\n2024-01-01,2024-01-01 07:12:01,00:00,1\n2024-01-01,2024-01-01 07:12:01,00:15,2\n"},
			"KWH", "01-01 00:00+15=1, 01-01 00:15+15=2",
		},
		"a number is for the file without a header": {
			[]string{"time,kwh\n2024-01-01T00:00Z,1\n2024-01-01T00:30Z,2\n", "2024-01-01T00:00Z,21.5\n2024-01-01T00:30Z,22.5\n"},
			"2", "01-01 00:00+30=21.5, 01-01 00:30+30=22.5",
		},
		"numbered half hours under any header": {[]string{halfHours}, "価格", "01-01 00:00+30=7, 01-01 00:30+30=8"},
	} {
		points, err := read(save(t, c.files...), inUTC, c.column, spec.Series{})
		if err != nil || brief(points[:2]) != c.want {
			t.Errorf("%s: got %s, %v", name, brief(points), err)
		}
	}
}
