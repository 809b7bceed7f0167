// Package spec reads TOML strictly, and holds the sections that every kind's spec shares.
package spec

import "github.com/edgerule/edgerule/internal/series"

// Data is the [data] section: how to read the user's files.
type Data struct {
	// Time is the time column, by name or by number from 1. Empty finds it.
	Time Column `toml:"time,omitempty"`
	// Timezone is the IANA zone of times without an offset, and of days and dates.
	Timezone string `toml:"timezone,omitempty"`
	// Where keeps the rows whose columns hold these texts.
	Where map[string]string `toml:"where,omitempty"`
	// TestFrom is the first day that training must not see.
	TestFrom Date `toml:"test_from,omitempty"`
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
}

// Column is a column's name or number. TOML may give it as a string or an integer.
type Column string

// Date is a day as YYYY-MM-DD, or empty.
type Date string

// TimeOfDay is a wall-clock time as HH:MM, or empty.
type TimeOfDay string
