package table

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/edgerule/edgerule/internal/data/spec"
)

// layout writes a slot as a portal does. Its times are in zone.
type layout struct {
	name, zone, header, column string
	row                        func(start, end time.Time, value string) string
}

const (
	dotted  = "02.01.2006 15:04"
	slashed = "02/01/2006 15:04:05"
	pjmTime = "1/2/2006 3:04:05 PM"
)

// wallEnd is a slot's end by the clock at its start.
func wallEnd(start, end time.Time) time.Time {
	_, offset := start.Zone()
	return end.In(time.FixedZone("", offset))
}

func comma(value string) string { return strings.Replace(value, ".", ",", 1) }

var layouts = []layout{
	{"ENTSO-E, older", "Europe/Berlin", `"MTU (CET/CEST)","Day-ahead Price [EUR/MWh]","Currency","BZN|NL"`, "2", func(start, end time.Time, v string) string {
		return fmt.Sprintf(`"%s - %s","%s","EUR"`, start.Format(dotted), wallEnd(start, end).Format(dotted), v)
	}},
	{"ENTSO-E, newer", "Europe/Berlin", `"MTU (CET/CEST)","Area","Sequence","Day-ahead Price (EUR/MWh)"`, "4", func(start, end time.Time, v string) string {
		format := slashed
		if start.Hour() <= 3 && start.Weekday() == time.Sunday {
			format += " (MST)"
		}
		return fmt.Sprintf(`"%s - %s","BZN|NL","Without Sequence","%s"`, start.Format(format), end.Format(format), v)
	}},
	{"SMARD", "Europe/Berlin", "Datum von;Datum bis;Polen [€/MWh] Originalauflösungen", "Polen [€/MWh]", func(start, end time.Time, v string) string {
		return start.Format(dotted) + ";" + end.Format(dotted) + ";" + comma(v)
	}},
	{"SMARD in English", "Europe/Berlin", "Start date;End date;Poland [€/MWh]", "3", func(start, end time.Time, v string) string {
		return start.Format("Jan 2, 2006 3:04 PM") + ";" + wallEnd(start, end).Format("Jan 2, 2006 3:04 PM") + ";" + v
	}},
	{"Energinet, local time alone", "Europe/Copenhagen", "TimeDK;PriceArea;DayAheadPriceEUR", "SpotPriceEUR", func(start, _ time.Time, v string) string {
		return start.Format("2006-01-02 15:04") + ";DK1;" + comma(v)
	}},
	{"Nord Pool, older", "Europe/Oslo", "Elspot Prices in EUR/MWh;;;\nData was last updated 31-12-2020;;;\n;Hours;SYS;Oslo", "Oslo", func(start, end time.Time, v string) string {
		return start.Format("02-01-2006;15:04") + "\u00a0-\u00a0" + wallEnd(start, end).Format("15:04") + ";1,5;" + comma(v)
	}},
	{"Nord Pool, newer", "Europe/Oslo", "Delivery Start (CET);Delivery End (CET);SE3 Price (EUR)", "3", func(start, end time.Time, v string) string {
		return start.Format(dotted+":05;") + end.Format(dotted+":05;") + v
	}},
	{"AEMO", "Australia/Brisbane", "REGION,SETTLEMENTDATE,RRP", "RRP", func(_, end time.Time, v string) string {
		return "NSW1," + end.Format("2006/01/02 15:04:05,") + v
	}},
	{"PJM", "America/New_York", "datetime_beginning_ept,datetime_beginning_utc,datetime_ending_ept,datetime_ending_utc,lmp", "lmp", func(start, end time.Time, v string) string {
		return strings.Join([]string{start.Format(pjmTime), start.UTC().Format(pjmTime), end.Format(pjmTime), end.UTC().Format(pjmTime), v}, ",")
	}},
	{"local interval ends", "America/New_York", "interval_end,price", "price", func(_, end time.Time, v string) string {
		return end.Format("2006-01-02 15:04,") + v
	}},
	{"Octopus", "Europe/London", "value_exc_vat,value_inc_vat,valid_from,valid_to", "value_inc_vat", func(start, end time.Time, v string) string {
		return "1.5," + v + "," + start.Format(time.RFC3339) + "," + end.Format(time.RFC3339)
	}},
	{"change at midnight", "America/Santiago", "time,price", "price", func(start, _ time.Time, v string) string {
		return start.Format("2006-01-02 15:04,") + v
	}},
	{"change by half an hour", "Australia/Lord_Howe", "time,price", "price", func(start, _ time.Time, v string) string {
		return start.Format("2006-01-02 15:04,") + v
	}},
}

func valueOf(slot int) float64 { return float64(slot*7919%20011) - 7.25 }

// roundTrip writes slots of the given lengths from start, and wants them back.
func (l layout) roundTrip(start time.Time, lengths []time.Duration, newestFirst bool) error {
	zone := spec.KnownZone(l.zone)
	lines := make([]string, len(lengths))
	at := start
	for i, length := range lengths {
		lines[i] = l.row(at.In(zone), at.Add(length).In(zone), fmt.Sprint(valueOf(i)))
		at = at.Add(length)
	}
	if newestFirst {
		slices.Reverse(lines)
	}
	files, err := parse(l.header+"\n"+strings.Join(lines, "\n"), spec.Data{Timezone: l.zone})
	if err != nil {
		return err
	}
	got, err := files.Series(l.column, spec.Series{})
	if err != nil {
		return err
	}
	if len(got.Points()) != len(lengths) || files.Warnings() != nil {
		return fmt.Errorf("got %d slots and warnings %q, want %d", len(got.Points()), files.Warnings(), len(lengths))
	}
	for i, p := range got.Points() {
		if p.Start != start.Unix() || p.End != start.Add(lengths[i]).Unix() || p.Value != valueOf(i) {
			return fmt.Errorf("slot %d is %s, want it from %s for %s", i, brief(got.Points()[i:i+1]), start.UTC(), lengths[i])
		}
		start = start.Add(lengths[i])
	}
	return nil
}

// The day-ahead markets went from hours to quarter hours on 1 October 2025.
func TestFullYearDownloads(t *testing.T) {
	lengths := slices.Concat(slices.Repeat([]time.Duration{time.Hour}, 273*24), slices.Repeat([]time.Duration{15 * time.Minute}, 92*96))
	for i, l := range layouts {
		if l.zone == "Australia/Lord_Howe" {
			continue // whole hours do not fit its clock
		}
		t.Run(l.name, func(t *testing.T) {
			if err := l.roundTrip(time.Date(2025, 1, 1, 0, 0, 0, 0, spec.KnownZone(l.zone)), lengths, i%2 == 0); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnyStepAroundClockChanges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := layouts[rapid.IntRange(0, len(layouts)-1).Draw(t, "layout")]
		day := time.Date(rapid.IntRange(2019, 2030).Draw(t, "year"), time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, spec.KnownZone(l.zone))
		_, change := day.ZoneBounds()
		if !change.IsZero() {
			day = change
		}
		step := time.Duration(rapid.SampledFrom([]int{5, 15, 30, 60}).Draw(t, "minutes")) * time.Minute
		if l.zone == "Australia/Lord_Howe" {
			step = min(step, 30*time.Minute)
		}
		start := day.Add(-time.Duration(rapid.IntRange(4, 30).Draw(t, "hours before")) * time.Hour)
		lengths := slices.Repeat([]time.Duration{step}, int(36*time.Hour/step))
		if err := l.roundTrip(start, lengths, rapid.Bool().Draw(t, "newest first")); err != nil {
			t.Fatalf("%s: %v", l.name, err)
		}
	})
}
