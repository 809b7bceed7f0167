package sessionfile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/data/unit"
	"github.com/edgerule/edgerule/internal/kind/energy/sessions"
)

const (
	// maxEnergyKWh is more than a lorry takes in one session.
	maxEnergyKWh = 2000
	// A column without a unit is in Wh if its median is above this.
	maxMedianKWh = 500
	maxStay      = 366 * 24 * time.Hour
)

// isSessionList tells a charger's list from a meter's file, which can have the same three columns.
// A meter's intervals nearly all end where another begins.
func isSessionList(file *table.Events) bool {
	c, found := findColumns(file)
	if !found || c.certain || c.energy == none {
		return c.certain
	}
	starts, ends, err := c.times(file)
	if err != nil {
		return len(c.labels) > 0 || !repeatsTimes(file, c)
	}
	isStart := map[int64]bool{}
	lengths := map[time.Duration]int{}
	for i, start := range starts {
		isStart[start.Unix()] = true
		lengths[ends[i].Sub(start)]++
	}
	joined := 0
	commonest := 0
	for i, end := range ends {
		// Meters also write an end as 00:14:59 or 00:14.
		if isStart[end.Unix()] || isStart[end.Unix()+1] || isStart[end.Unix()+60] {
			joined++
		}
		commonest = max(commonest, lengths[end.Sub(starts[i])])
	}
	isRegular := commonest*10 > len(starts)*9 && ends[0].Sub(starts[0]) <= time.Hour
	return joined*2 < len(starts) && !isRegular
}

// repeatsTimes reports whether most rows end with the text with which a neighbouring row starts.
func repeatsTimes(file *table.Events, c columns) bool {
	if c.leave == none {
		return true
	}
	joined := 0
	for row := 1; row < file.Len(); row++ {
		if file.Text(c.leave, row-1) == file.Text(c.plugIn, row) || file.Text(c.leave, row) == file.Text(c.plugIn, row-1) {
			joined++
		}
	}
	return joined*2 >= file.Len()-1
}

// read returns a file's sessions. It leaves out those that have not ended or took no energy.
func read(file *table.Events) ([]entry, error) {
	c, _ := findColumns(file)
	if c.energy == none {
		return nil, fmt.Errorf(`%s lists a charger's sessions, but no header names their energy, as "energy_kwh" does`, file.Name())
	}
	plugIns, leaves, err := c.times(file)
	if err != nil {
		return nil, err
	}
	energies, err := readEnergies(file, c.energy)
	if err != nil {
		return nil, err
	}
	var entries []entry
	var incomplete []int
	for row, energy := range energies {
		s := sessions.Session{PlugIn: plugIns[row], Leave: leaves[row], EnergyKWh: energy}
		switch {
		case energy == 0:
		case s.PlugIn.IsZero() || s.Leave.IsZero() || math.IsNaN(energy) || s.Leave.Equal(s.PlugIn):
			incomplete = append(incomplete, row)
		case s.Leave.Before(s.PlugIn):
			return nil, fmt.Errorf("%s: the car leaves at %s, before it is plugged in at %s", file.Place(row), s.Leave.Format(minute), s.PlugIn.Format(minute))
		case s.Leave.Sub(s.PlugIn) > maxStay:
			return nil, fmt.Errorf("%s: the session lasts from %s to %s, which is more than a year", file.Place(row), s.PlugIn.Format(minute), s.Leave.Format(minute))
		case energy < 0 || energy > maxEnergyKWh:
			return nil, fmt.Errorf("%s: a session's energy must be from 0 to %d kWh, not %g", file.Place(row), maxEnergyKWh, energy)
		default:
			entries = append(entries, entry{Session: s, file: file, row: row, labels: c.labelsOf(file, row)})
		}
	}
	if len(incomplete) > 0 {
		file.Warn("%s: a session without a start, a length or an energy is left out (%d in all)", file.Place(incomplete[0]), len(incomplete))
	}
	return entries, nil
}

func (c columns) labelsOf(file *table.Events, row int) []string {
	var labels []string
	for _, column := range c.labels {
		label := file.Text(column, row)
		if label != "" {
			labels = append(labels, label)
		}
	}
	return labels
}

func (c columns) times(file *table.Events) (plugIns, leaves []time.Time, err error) {
	if c.leave != none {
		times, err := file.Times(c.plugIn, c.leave)
		if err != nil {
			return nil, nil, err
		}
		return times[0], times[1], nil
	}
	times, err := file.Times(c.plugIn)
	if err != nil {
		return nil, nil, err
	}
	stays, err := readStays(file, c.stay)
	if err != nil {
		return nil, nil, err
	}
	for row, plugIn := range times[0] {
		leaves = append(leaves, plugIn.Add(stays[row]))
	}
	return times[0], leaves, nil
}

func readEnergies(file *table.Events, column int) ([]float64, error) {
	values, units, err := file.Amounts(column)
	if err != nil {
		return nil, err
	}
	columnWatts := cmp.Or(wattsInHeader(file.Headers()[column]), wattsBySize(values))
	for row, name := range units {
		watts := columnWatts
		if name != "" {
			watts = unit.Energy(name).Watts
		}
		if watts == 0 {
			return nil, fmt.Errorf("%s: %.40q is not an energy in Wh or kWh", file.Place(row), file.Text(column, row))
		}
		values[row] /= 1000 / watts
	}
	return values, nil
}

var energyUnit = regexp.MustCompile(`(?:^| )([km]?) ?wh(?: |$)|(k)wh`)

func wattsInHeader(header string) float64 {
	found := energyUnit.FindStringSubmatch(table.HeaderWords(header))
	if found == nil {
		return 0
	}
	return unit.Energy(found[1] + found[2] + "Wh").Watts
}

func wattsBySize(values []float64) float64 {
	positive := slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return !(value > 0) })
	slices.Sort(positive)
	if len(positive) > 0 && positive[len(positive)/2] > maxMedianKWh {
		return 1
	}
	return 1000
}

var stayUnits = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "seconds": time.Second,
	"min": time.Minute, "mins": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hours": time.Hour,
}

// hoursAndMinutes matches a length such as 33:59 or 33:59:49.
var hoursAndMinutes = regexp.MustCompile(`^(\d{1,4}):(\d\d)(?::(\d\d))?$`)

// readStays returns each session's length, and 0 where it is missing.
func readStays(file *table.Events, column int) ([]time.Duration, error) {
	stays := make([]time.Duration, file.Len())
	for _, word := range strings.Fields(table.HeaderWords(file.Headers()[column])) {
		if stayUnits[word] == 0 {
			continue
		}
		values, _, err := file.Amounts(column)
		if err != nil {
			break
		}
		for row, value := range values {
			if !math.IsNaN(value) {
				stays[row] = time.Duration(min(value*float64(stayUnits[word]), 2*float64(maxStay))).Round(time.Second)
			}
		}
		return stays, nil
	}
	for row := range stays {
		text := file.Text(column, row)
		parts := hoursAndMinutes.FindStringSubmatch(text)
		if parts == nil && text != "" {
			return nil, fmt.Errorf(`%s: %.40q is not a length such as 13:05; for plain numbers, name the unit in the header, as in "Duration (min)"`, file.Place(row), text)
		}
		for i := 1; i < len(parts); i++ {
			count, _ := strconv.Atoi(parts[i])
			stays[row] += time.Duration(count) * []time.Duration{time.Hour, time.Minute, time.Second}[i-1]
		}
	}
	return stays, nil
}
