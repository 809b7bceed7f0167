package home

import (
	"strings"
	"sync"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// holidays is the days on which a time-of-use table takes its rows for holidays.
type holidays struct {
	dates map[[2]int]bool // by year and day of the year
	// Goroutines share a Site, and the calendar caches its years.
	mutex    sync.Mutex
	calendar *holiday.Calendar
}

// setHolidays gives the tariff's holidays to the tables that name them. A table may be nil.
func setHolidays(tariff *Tariff, tables ...*timetable) error {
	calendar, err := holiday.Of(tariff.Holidays)
	if err != nil {
		regions, _, _ := strings.Cut(err.Error(), "; ")
		return spec.Invalid("tariff.holidays", "%s; list other holidays in holiday_dates", regions)
	}
	days := &holidays{dates: map[[2]int]bool{}, calendar: calendar}
	for _, text := range tariff.HolidayDates {
		date, err := time.Parse(time.DateOnly, string(text))
		if err != nil {
			return spec.Invalid("tariff.holiday_dates", "must list dates such as 2026-12-24, not %.40q", text)
		}
		days.dates[[2]int{date.Year(), date.YearDay()}] = true
	}
	isUsed := false
	for _, table := range tables {
		if table != nil && table.namesHoliday {
			table.holidays = days
			isUsed = true
		}
	}
	isGiven := tariff.Holidays != "" || len(tariff.HolidayDates) > 0
	switch {
	case isUsed && !isGiven:
		return spec.Invalid("tariff.holidays", `is missing: a time-of-use row names "holiday", so give a region such as "DE-BW", or holiday_dates`)
	case isGiven && !isUsed:
		return spec.Invalid("tariff.holidays", `is not used: add "holiday" to the days of the time-of-use rows that hold then`)
	}
	return nil
}

func (h *holidays) has(day time.Time) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.calendar.Has(day) || h.dates[[2]int{day.Year(), day.YearDay()}]
}
