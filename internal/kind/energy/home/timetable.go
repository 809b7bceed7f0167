package home

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// TimeOfUse is one row of a time-of-use table. Without times it holds all day,
// and without days or months on all of them. From may be later than To: the row
// then holds in the evening and in the morning of each of its days.
type TimeOfUse struct {
	From        spec.TimeOfDay `toml:"from,omitempty"`
	To          spec.TimeOfDay `toml:"to,omitempty"`
	Days        []string       `toml:"days,omitempty"`
	Months      []int          `toml:"months,omitempty"`
	PricePerKWh *float64       `toml:"price_per_kwh"`
}

const (
	cellMinutes = 5
	cellsPerDay = 24 * 60 / cellMinutes
	maxRows     = 255
	// holidayIndex follows the weekdays.
	holidayIndex = 7
)

// timetable maps each five minutes of each weekday in each month to its row, counted from 1.
type timetable struct {
	rows   [12][holidayIndex + 1][cellsPerDay]uint8
	prices []float64
	// If no row names the day "holiday", a holiday counts as its weekday, and holidays is nil.
	namesHoliday bool
	holidays     *holidays
}

func newTimetable(key string, rows []TimeOfUse) (*timetable, error) {
	if len(rows) > maxRows {
		return nil, spec.Invalid(key, "has %d rows, and the limit is %d", len(rows), maxRows)
	}
	t := &timetable{prices: make([]float64, len(rows)+1)}
	t.namesHoliday = slices.ContainsFunc(rows, func(row TimeOfUse) bool { return slices.ContainsFunc(row.Days, isHolidayName) })
	for i, row := range rows {
		if err := t.addRow(key+"."+strconv.Itoa(i+1), uint8(i+1), row); err != nil {
			return nil, err
		}
	}
	for month := range t.rows {
		for weekday := range t.rows[month] {
			day := t.rows[month][weekday][:]
			from := slices.Index(day, 0)
			if from >= 0 && (weekday != holidayIndex || t.namesHoliday) {
				length := slices.IndexFunc(append(day[from:len(day):len(day)], 1), func(row uint8) bool { return row != 0 })
				return nil, spec.Invalid(key, "has a hole: no row gives a price from %s to %s %s", clock(from), clock(from+length), when(month, weekday))
			}
		}
	}
	return t, nil
}

func (t *timetable) addRow(key string, number uint8, row TimeOfUse) error {
	if row.PricePerKWh == nil {
		return spec.Invalid(key, "needs a price_per_kwh")
	}
	t.prices[number] = 1000 * *row.PricePerKWh
	from, fromErr := cellOf(key+".from", row.From)
	to, toErr := cellOf(key+".to", row.To)
	weekdays, daysErr := weekdaysOf(key+".days", row.Days)
	err := cmp.Or(fromErr, toErr, daysErr, spec.Within(key+".price_per_kwh", *row.PricePerKWh, -maxPricePerKWh, maxPricePerKWh))
	for _, month := range row.Months {
		err = cmp.Or(err, spec.Within(key+".months", month, 1, 12))
	}
	if err != nil {
		return err
	}
	length := (to-from+cellsPerDay-1)%cellsPerDay + 1
	for month := range t.rows {
		for _, weekday := range weekdays {
			for i := 0; i < length && (len(row.Months) == 0 || slices.Contains(row.Months, month+1)); i++ {
				cell := &t.rows[month][weekday][(from+i)%cellsPerDay]
				if *cell != 0 && *cell != number {
					return spec.Invalid(key, "overlaps row %d at %s %s", *cell, clock((from+i)%cellsPerDay), when(month, weekday))
				}
				*cell = number
			}
		}
	}
	return nil
}

// cellOf returns the cell that starts at a time of day. Midnight, at either end, is 0.
func cellOf(key string, at spec.TimeOfDay) (int, error) {
	if at == "" || at == "24:00" {
		return 0, nil
	}
	since, err := at.SinceMidnight(key)
	if err == nil && since%(cellMinutes*time.Minute) != 0 {
		err = spec.Invalid(key, `must be a multiple of %d minutes, not %s: a row ends where the next starts, such as "07:00"`, cellMinutes, at)
	}
	return int(since.Minutes()) / cellMinutes, err
}

func weekdaysOf(key string, names []string) ([]int, error) {
	all := []int{0, 1, 2, 3, 4, 5, 6, holidayIndex}
	var weekdays []int
	for _, name := range names {
		weekday := spec.Weekday(name)
		if isHolidayName(name) {
			weekday = holidayIndex
		}
		if weekday < 0 {
			return nil, spec.Invalid(key, `must list days such as "mon", "Monday" or "holiday", not %.40q`, name)
		}
		if !slices.Contains(weekdays, weekday) {
			weekdays = append(weekdays, weekday)
		}
	}
	if weekdays == nil {
		return all, nil
	}
	return weekdays, nil
}

func isHolidayName(name string) bool {
	return strings.EqualFold(name, "holiday") || strings.EqualFold(name, "holidays")
}

func clock(cell int) string {
	return fmt.Sprintf("%02d:%02d", cell*cellMinutes/60, cell*cellMinutes%60)
}

func when(month, weekday int) string {
	if weekday == holidayIndex {
		return fmt.Sprintf("on holidays in %s", time.Month(month+1))
	}
	return fmt.Sprintf("on %ss in %s", time.Weekday(weekday), time.Month(month+1))
}

// mean returns the mean price of a slot, which lies within one hour.
func (t *timetable) mean(from, to int64, zone *time.Location) float64 {
	const cellSeconds = 60 * cellMinutes
	start := time.Unix(from, 0).In(zone)
	day := &t.rows[start.Month()-1][start.Weekday()]
	if t.holidays != nil && t.holidays.has(start) {
		day = &t.rows[start.Month()-1][holidayIndex]
	}
	first := int64(series.SinceMidnight(start).Seconds())
	last := first + to - from
	total := 0.0
	for at := first; at < last; {
		next := min(last, at-at%cellSeconds+cellSeconds)
		total += float64(next-at) * t.prices[day[at/cellSeconds%cellsPerDay]]
		at = next
	}
	return total / float64(last-first)
}

// fits reports whether the price changes only where slots of so many minutes start.
func (t *timetable) fits(minutes int) bool {
	for month := range t.rows {
		for _, day := range t.rows[month] {
			for cell := 1; cell < cellsPerDay; cell++ {
				if day[cell] != day[cell-1] && cell*cellMinutes%minutes != 0 {
					return false
				}
			}
		}
	}
	return true
}
