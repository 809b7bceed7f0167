// Package spec reads TOML strictly, and holds the sections that every kind's spec shares.
package spec

import "github.com/edgerule/edgerule/internal/data/series"

// Data is the [data] section: how to read the user's files.
type Data struct {
	// Time is the time column, by name or by number from 1. If it is empty, the column is detected.
	Time Column `toml:"time,omitempty"`
	// Timezone is the IANA zone of times without an offset, and of days and dates.
	Timezone string `toml:"timezone,omitempty"`
	// Where keeps the rows whose columns hold these texts.
	Where Where `toml:"where,omitempty"`
	// TestFrom is the first day that training must not see.
	TestFrom Date `toml:"test_from,omitempty"`
	// DateOrder says how to read dates such as 01/02/2024: "day-first" or "month-first".
	DateOrder string `toml:"date_order,omitempty"`
	// Decimal says how to read numbers such as 1,234: "point" or "comma".
	Decimal string `toml:"decimal,omitempty"`
	// Encoding is that of text files without a byte-order mark, such as "windows-1252". Empty means UTF-8.
	Encoding string `toml:"encoding,omitempty"`
	// Sheet is the sheet to read from a workbook that has several, or a pattern such as "2025*".
	Sheet string `toml:"sheet,omitempty"`
	// TimeMarks says which edge of its interval a time is: "start" or "end".
	TimeMarks string `toml:"time_marks,omitempty"`
	// Layout says where the times are: in "rows", or in the header as "dates-across" or "slots-across". If
	// it is empty, the layout is detected.
	Layout string `toml:"layout,omitempty"`
	// Hour25 says which hour has that number when the clocks go back: the "last" or the "repeated" one.
	Hour25 string `toml:"hour_25,omitempty"`
}

// Series is a [series.NAME] section.
type Series struct {
	// Column is the series' column, by name or by number from 1. Empty means NAME.
	Column Column `toml:"column,omitempty"`
	Unit   string `toml:"unit,omitempty"`
	// Known says from when a value can be read.
	Known series.Known `toml:"known"`
	// PublishedAt is when a day-ahead series gives tomorrow's values, such as "13:00".
	PublishedAt TimeOfDay `toml:"published_at,omitempty"`
	// PublishedUntil is the time of tomorrow at which those values end, if that is before midnight.
	PublishedUntil TimeOfDay `toml:"published_until,omitempty"`
	// OmitsRepeats says that the source leaves out a value that equals the one before it.
	OmitsRepeats bool `toml:"omits_repeats,omitempty"`

	// File restricts the series to files whose names match this pattern, such as "prices-*.csv".
	File string `toml:"file,omitempty"`
	// Time, Timezone, TimeMarks and Where take the place of those in [data] for this series.
	Time      Column `toml:"time,omitempty"`
	Timezone  string `toml:"timezone,omitempty"`
	TimeMarks string `toml:"time_marks,omitempty"`
	Where     Where  `toml:"where,omitempty"`
	// Missing is a number that the files write where they have no value.
	Missing *float64 `toml:"missing,omitempty"`
	// Scale multiplies the files' values, which gives them in Unit. Zero means 1.
	Scale float64 `toml:"scale,omitempty"`
	// Readings says what a row of the files holds: the "mean" or the "energy" of
	// its slot, an "instant" reading, or the total of a "counter".
	Readings string `toml:"readings,omitempty"`
	// StepMinutes is the length of the slots that instant and counter readings are averaged into.
	StepMinutes int `toml:"step_minutes,omitempty"`
	// HoldMinutes is how long such a reading stays valid. A longer silence leaves a gap.
	HoldMinutes int `toml:"hold_minutes,omitempty"`
	// Add and Subtract make the series a sum of its own column and others.
	Add      []Term `toml:"add,omitempty"`
	Subtract []Term `toml:"subtract,omitempty"`
}

// Term is a column or register in a sum. Keys that it does not set are taken from the series. In TOML,
// a plain string gives only its column.
type Term struct {
	Column    Column  `toml:"column,omitempty"`
	File      string  `toml:"file,omitempty"`
	Time      Column  `toml:"time,omitempty"`
	Timezone  string  `toml:"timezone,omitempty"`
	TimeMarks string  `toml:"time_marks,omitempty"`
	Where     Where   `toml:"where,omitempty"`
	Scale     float64 `toml:"scale,omitempty"`
	Readings  string  `toml:"readings,omitempty"`
}

// Where lists the accepted texts for each column. In TOML, a single text needs no list.
type Where map[string][]string

// Column is a column's name or number. TOML may give it as a string or an integer.
type Column string

// Date is a day as YYYY-MM-DD, or empty.
type Date string

// TimeOfDay is a wall-clock time as HH:MM, or empty.
type TimeOfDay string
