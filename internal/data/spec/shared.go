package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/edgerule/edgerule/internal/data/series"
)

// MaxSeries is the number of [series] sections that a spec may have.
const MaxSeries = 256

// Common is what every kind's spec holds. A kind's spec embeds it.
type Common struct {
	Kind   string            `toml:"kind"`
	Data   Data              `toml:"data,omitempty"`
	Series map[string]Series `toml:"series,omitempty"`
	Train  Train             `toml:"train,omitempty"`

	zone     *time.Location
	sources  []series.Source
	testFrom time.Time
}

// Shared returns c, so that code which works on any kind can reach these sections.
func (c *Common) Shared() *Common { return c }

// Zone returns the zone of days and dates, which is UTC unless the spec names one.
func (c *Common) Zone() *time.Location { return c.zone }

// Sources returns the spec's series in the order of their names.
func (c *Common) Sources() []series.Source { return c.sources }

// TestFrom returns the start of data.test_from, or the zero time if there is none.
func (c *Common) TestFrom() time.Time { return c.testFrom }

// Validate checks the shared sections, and must precede the other methods.
func (c *Common) Validate() error {
	if err := c.Data.Validate(); err != nil {
		return err
	}
	zone, _ := LoadZone("", c.Data.Timezone)
	c.zone = cmp.Or(zone, time.UTC)
	c.testFrom = time.Time{}
	if c.Data.TestFrom != "" {
		day, err := series.ParseDate(string(c.Data.TestFrom), c.zone)
		if err != nil || !day.Equal(series.Midnight(day, 0)) {
			return Invalid("data.test_from", "must be a date such as 2024-06-30, not %.40q", c.Data.TestFrom)
		}
		c.testFrom = day
		c.Data.TestFrom = Date(day.Format(time.DateOnly))
	}
	return cmp.Or(c.validateSeries(), c.Train.validate())
}

func (c *Common) validateSeries() error {
	if len(c.Series) > MaxSeries {
		return Invalid("series", "has %d sections, and the limit is %d", len(c.Series), MaxSeries)
	}
	c.sources = nil
	for _, name := range slices.Sorted(maps.Keys(c.Series)) {
		key := "series." + name
		s := c.Series[name]
		if !IsTopicLevel(name) {
			return Invalid(key, "names a topic, so it needs 1 to 128 characters without /, + or #")
		}
		if err := OneOf(key+".known", &s.Known, series.Afterwards, series.Live, series.DayAhead); err != nil {
			return err
		}
		if err := s.ValidateReading(key); err != nil {
			return err
		}
		c.Series[name] = s
		source := series.Source{Name: name, Known: s.Known}
		if s.PublishedAt != "" {
			if s.Known != series.DayAhead {
				return Invalid(key+".published_at", `needs known = "day-ahead"`)
			}
			at, err := s.PublishedAt.SinceMidnight(key + ".published_at")
			if err != nil {
				return err
			}
			source.PublishedAt = &at
		}
		if s.PublishedUntil != "" {
			until, err := s.PublishedUntil.SinceMidnight(key + ".published_until")
			if err != nil {
				return err
			}
			if source.PublishedAt == nil || until != 0 && until < *source.PublishedAt {
				return Invalid(key+".published_until", "needs a published_at that is no later")
			}
			source.EndsEarly = s.EndsEarly()
		}
		c.sources = append(c.sources, source)
	}
	return nil
}

// EndsEarly returns how long before midnight the series' published day ends.
func (s Series) EndsEarly() time.Duration {
	until, _ := s.PublishedUntil.SinceMidnight("")
	if until == 0 {
		return 0
	}
	return 24*time.Hour - until
}

// IsTopicLevel reports whether name can stand as one level of an MQTT topic.
func IsTopicLevel(name string) bool {
	return name != "" && len(name) <= 128 && !strings.ContainsAny(name, "/+#") && !strings.ContainsFunc(name, unicode.IsControl)
}

// SinceMidnight returns the time of day as a duration, or an error about key.
func (t TimeOfDay) SinceMidnight(key string) (time.Duration, error) {
	for _, layout := range []string{"15:04", time.TimeOnly} {
		at, err := time.Parse(layout, string(t))
		if err == nil {
			return series.SinceMidnight(at), nil
		}
	}
	return 0, Invalid(key, `must be a time such as "13:00", not %.40q`, t)
}
