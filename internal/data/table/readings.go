package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

const (
	defaultStepMinutes = 15
	defaultHoldMinutes = 60
	// A log of changes has no rows while a value is constant, and has a row when the sensor fails.
	onChangeHoldMinutes = 24 * 60
)

func (q *query) isMetered() bool {
	return q.Readings == spec.ReadingsInstant || q.Readings == spec.ReadingsCounter || q.Readings == "" && q.onChange
}

// toSlots turns rows, oldest first, into slots of mean values, according to the readings key.
func (q *query) toSlots(points []series.Point) ([]series.Point, error) {
	if q.Readings == "" && !q.onChange && !q.OmitsRepeats && isIrregular(points) {
		q.Readings = spec.ReadingsInstant
		q.files.warn("%s: the times are irregular, so the readings are averaged over time into slots", q.name)
	}
	isRate := strings.Contains(q.Unit, "/")
	if q.Readings == "" && !isRate && isRising(points) {
		q.files.warn("%s: the values only rise; if they are a meter's totals, set series.%s.readings (--readings) to %q", q.name, q.name, spec.ReadingsCounter)
	}
	if q.isMetered() {
		if q.screen != nil && q.Readings != spec.ReadingsCounter {
			q.screen(points)
		}
		return q.meter(points)
	}
	if q.OmitsRepeats {
		series.HoldUntilNext(points, q.zone(), q.EndsEarly())
	}
	series.SetEnds(points, q.defaultStep(), q.zone())
	if q.Readings == "" && q.Scale == 0 && points[0].End-points[0].Start != 3600 && q.parts[0].energyUnit() != "" {
		q.files.warn("%s: the values are in %s; if each is the energy of its slot, set series.%s.readings (--readings) to %q",
			q.name, q.parts[0].energyUnit(), q.name, spec.ReadingsEnergy)
	}
	if q.Readings == spec.ReadingsEnergy {
		if areMonths(points) {
			return nil, fmt.Errorf("%s: the energy of %q is by the month; download it by the hour or finer", names(q.sheets), q.column)
		}
		for i, p := range points {
			points[i].Value /= float64(p.End-p.Start) / 3600
		}
	}
	return points, nil
}

var energyUnit = regexp.MustCompile(`(?i)(?:^|[^\pL])([km]?wh)(?:$|[^\pL])`)

// energyUnit returns the unit of energy that the column's header or the rows name, or "" for a price or anything else.
func (p *part) energyUnit() string {
	if len(p.rows) == 0 {
		return ""
	}
	text := p.sheet.fullHeader(p.column) + " " + p.sheet.unitCell(p.rows[0])
	match := energyUnit.FindStringSubmatch(text)
	if match == nil || unitIn(text) != "" || strings.Contains(text, "/") || hasWord(text, priceWords) || hasWord(text, []string{"per", "rate", "cost"}) {
		return ""
	}
	return match[1]
}

// areMonths reports whether the slots are a month apart. Without end times, such rows would be taken
// for single days.
func areMonths(slots []series.Point) bool {
	for i := 1; i < len(slots); i++ {
		if slots[i].Start-slots[i-1].End < 26*daySeconds {
			return false
		}
	}
	return len(slots) > 2
}

// isIrregular reports whether over a fifth of the rows have no end, and are on neither a 5-minute grid
// nor a steady grid of whole minutes.
func isIrregular(points []series.Point) bool {
	offGrid := 0
	for i := 2; i < len(points); i++ {
		p := points[i]
		distance := points[i].Start - points[i-1].Start
		steady := p.Start%60 == 0 && distance == points[i-1].Start-points[i-2].Start
		offGrid += oneIf(p.End == p.Start && p.Start%300 != 0 && !steady)
	}
	return offGrid*5 > len(points)
}

func isRising(points []series.Point) bool {
	rises, falls := countChanges(points)
	return rises > 48 && falls*20 < rises && rises*2 > len(points)
}

func countChanges(points []series.Point) (rises, falls int) {
	last := math.NaN()
	for _, p := range points {
		if !isGap(p) {
			rises += oneIf(p.Value > last)
			falls += oneIf(p.Value < last)
			last = p.Value
		}
	}
	return rises, falls
}

// checkOneSensor keeps the readings of several sensors from being averaged into one series.
func checkOneSensor(parts []part) error {
	firstOf := map[string]string{}
	for _, p := range parts {
		for column, header := range p.sheet.headers {
			if p.sheet.kinds[column] != holdsText || !hasWord(header, sensorWords) || len(p.rows) == 0 {
				continue
			}
			first := cmp.Or(firstOf[fold(header)], p.sheet.cell(column, int(p.rows[0])))
			firstOf[fold(header)] = first
			for _, row := range p.rows {
				other := p.sheet.cell(column, int(row))
				if !strings.EqualFold(other, first) {
					return fmt.Errorf("%s: readings of %q follow those of %q; choose with data.where, as in --where %s",
						p.sheet.place(int(row)), clip(other), clip(first), ShellWord(header+"="+clip(first)))
				}
			}
		}
	}
	return nil
}

func (q *query) meter(points []series.Point) ([]series.Point, error) {
	if err := checkOneSensor(q.parts); err != nil {
		return nil, err
	}
	step := time.Duration(cmp.Or(q.StepMinutes, defaultStepMinutes)) * time.Minute
	hold := time.Duration(cmp.Or(q.HoldMinutes, defaultHoldMinutes)) * time.Minute
	if q.HoldMinutes == 0 && (q.onChange || q.Readings == spec.ReadingsCounter) {
		hold = onChangeHoldMinutes * time.Minute
	}
	meter := series.NewMeter(step, hold, q.zone())
	if q.Readings == spec.ReadingsCounter {
		meter = series.NewCounterMeter(step, hold, q.zone())
	}
	var slots []series.Point
	var last time.Time
	for i, p := range points {
		last = time.Unix(p.Start, 0)
		slots = meter.Add(slots, last, p.Value)
		isMean := q.onChange && p.End > p.Start
		if isMean && (i+1 == len(points) || points[i+1].Start > p.End) {
			slots = meter.Add(slots, time.Unix(p.End, 0), math.NaN())
		}
		if len(slots) > maxMeterSlots {
			return nil, fmt.Errorf("%s: the readings fill more slots than the limit of %d", names(q.sheets), maxMeterSlots)
		}
	}
	// The last instant reading holds until its slot ends. A counter gives nothing after its last total.
	end := series.SlotStart(last.In(q.zone()), step).Add(step)
	if q.Readings == spec.ReadingsCounter {
		end = last.Add(hold + step)
	}
	slots = meter.Advance(slots, end)
	faults, first := meter.Faults()
	if faults > 0 {
		q.files.warn("%s: left out %s that the counter cannot have had, the first at %s",
			q.name, phrase.Count(faults, "total", "totals"), describeMoment(first.Unix(), q.zone()))
	}
	if len(slots) == 0 {
		return nil, absentError{fmt.Errorf("%s: column %q has no two totals within series.%s.hold_minutes of each other", names(q.sheets), q.column, q.name)}
	}
	return slots, nil
}
