//go:build bench && linux

package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// TestReadTenYears prints what `edgerule data` needs for ten years of 5-minute rows.
func TestReadTenYears(t *testing.T) {
	const mostMB, local = 300, "02.01.2006 15:04"
	berlin, _ := time.LoadLocation("Europe/Berlin")
	start := time.Date(2015, 1, 1, 0, 0, 0, 0, berlin)
	rows := int(start.AddDate(10, 0, 0).Sub(start) / (5 * time.Minute))
	for _, c := range []struct {
		name, header, column string
		newestFirst          bool
		row                  func(at time.Time, value float64) string
	}{
		{"ISO times", "time,price,load", "price", false, func(at time.Time, v float64) string {
			return fmt.Sprintf("%s,%.2f,%.1f", at.UTC().Format(time.RFC3339), v, 9*v)
		}},
		{"AEMO", "REGION,SETTLEMENTDATE,TOTALDEMAND,RRP,PERIODTYPE", "RRP", false, func(at time.Time, v float64) string {
			return fmt.Sprintf("NSW1,%s,%.2f,%.2f,TRADE", at.UTC().Format("2006/01/02 15:04:05"), 9*v, v)
		}},
		{"ENTSO-E, newest first", `"MTU (CET/CEST)","Area","Sequence","Day-ahead Price (EUR/MWh)"`, "4", true, func(at time.Time, v float64) string {
			return fmt.Sprintf(`"%s - %s","BZN|NL","Without Sequence","%.2f"`, at.Format(local), at.Add(5*time.Minute).Format(local), v)
		}},
		{"Home Assistant", "entity_id,state,last_changed", "sensor.power", false, func(at time.Time, v float64) string {
			return fmt.Sprintf("sensor.power,%.1f,%s", v, at.UTC().Format("2006-01-02T15:04:05.000Z"))
		}},
	} {
		path := filepath.Join(t.TempDir(), "years.csv")
		writeTableRows(t, path, c.header, rows, func(i int) string {
			if c.newestFirst {
				i = rows - 1 - i
			}
			return c.row(start.Add(time.Duration(i)*5*time.Minute), float64(i*7919%20011)/7)
		})
		for _, flags := range [][]string{{"--column", c.column}, {}} {
			command := exec.Command("../bin/edgerule", append([]string{"data", path}, flags...)...)
			command.Stderr = os.Stderr
			forgetPeakMemory(t)
			began := time.Now()
			if err := command.Run(); err != nil {
				t.Fatal(err)
			}
			state := command.ProcessState
			megabytes := state.SysUsage().(*syscall.Rusage).Maxrss * 1024 / 1e6
			t.Logf("%-22s %-25s %d rows: %.2f s, %.2f s of CPU, %d MB", c.name, fmt.Sprint(flags), rows,
				time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), megabytes)
			if megabytes >= mostMB {
				t.Errorf("%s takes %d MB, want under %d", c.name, megabytes, mostMB)
			}
		}
	}
}

func writeTableRows(t *testing.T, path, header string, rows int, row func(int) string) {
	t.Helper()
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, header)
	for i := range rows {
		fmt.Fprintln(out, row(i))
	}
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
}
