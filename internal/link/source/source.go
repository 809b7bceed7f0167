// Package source fetches prices and forecasts from web services: their history for training,
// and their latest values for a running controller.
package source

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
)

const (
	day = 24 * time.Hour
	// daysAhead is how many days are asked for from today's start on.
	daysAhead = 3
)

// Settings says where a series comes from: a [source.NAME] section, or the flags of edgerule fetch.
// docs/sources.md describes the keys.
type Settings struct {
	Service   string `toml:"service"`
	Series    string `toml:"series"`
	URL       string `toml:"url"`
	TokenFile string `toml:"token_file"`

	Zone   string `toml:"zone"`
	Tariff string `toml:"tariff"`
	Site   string `toml:"site"`

	SolarSettings
	JSONSettings
}

// service is what one web service needs and allows.
type service struct {
	// title is its name for people, and url its scheme and host.
	title, url string
	// keys are those of the Settings that it reads, apart from service, series and url.
	keys       []string
	needsToken bool
	limit      rateLimit
	open       func(Settings) (*feed, error)
}

var services = map[string]service{
	"energy-charts": energyCharts,
	"entsoe":        entsoe,
	"octopus":       octopus,
	"tibber":        tibber,
	"amber":         amber,
	"open-meteo":    openMeteo,
	"json":          anyJSON,
}

// Services returns the names of the services.
func Services() []string { return slices.Sorted(maps.Keys(services)) }

// feed is a service as it is set up for one zone, tariff or site.
type feed struct {
	// about says which, and terms what a user of its data must know.
	about, terms string
	// columns are the series of each reply. A unit is empty if only the reply gives it.
	columns []Column
	// currency is set if a unit leaves it open, as c/kWh does.
	currency string
	// zone is that of its days.
	zone     *time.Location
	schedule schedule
	// isForecast says that latest revises the past with hindsight, which a controller must not store as a forecast.
	isForecast bool
	// hasNoPast says that the service cannot be asked for a span, and gives whatever it has.
	hasNoPast bool
	// days is the most that one request may cover.
	days int
	// history reads past values, as they were published or forecast beforehand.
	history reader
	// latest reads the present and coming values. It is nil if history does that too.
	latest reader
}

// reader adds a service's values within the table's span to the table.
type reader func(ctx context.Context, c *client, t *Table) error

// Source is checked Settings. Its errors and texts hold no secret.
type Source struct {
	name    string
	service service
	feed    *feed
	client  *client
	// series is the index of the column that the Settings name, or -1.
	series int
}

// Open checks settings, and connects to nothing. A mistake is a spec.KeyError.
func Open(settings Settings) (*Source, error) {
	if err := spec.OneOf("service", &settings.Service, Services()...); err != nil {
		return nil, err
	}
	s := &Source{name: settings.Service, service: services[settings.Service], series: -1}
	if err := s.checkKeys(settings); err != nil {
		return nil, err
	}
	var err error
	s.client, err = newClient(s.service, settings)
	if err != nil {
		return nil, err
	}
	settings.Series = strings.ToLower(strings.TrimSpace(settings.Series))
	s.feed, err = s.service.open(settings)
	if err != nil {
		return nil, err
	}
	if settings.Series == "" {
		return s, nil
	}
	if err := spec.OneOf("series", &settings.Series, s.columnNames()...); err != nil {
		return nil, err
	}
	s.series = slices.Index(s.columnNames(), settings.Series)
	return s, nil
}

// checkKeys refuses a key that the service would ignore.
func (s *Source) checkKeys(settings Settings) error {
	for _, key := range givenKeys(settings) {
		if !slices.Contains(s.service.keys, key) && !slices.Contains([]string{"service", "series", "url"}, key) {
			return spec.Invalid(key, "is not for %s, which takes %s", s.name, strings.Join(s.service.keys, ", "))
		}
	}
	if s.service.needsToken && settings.TokenFile == "" {
		return spec.Invalid("token_file", "is missing: %s needs a token, in a file of its own", s.service.title)
	}
	return nil
}

func givenKeys(settings Settings) (keys []string) {
	value := reflect.ValueOf(settings)
	for _, field := range reflect.VisibleFields(value.Type()) {
		if !field.Anonymous && !value.FieldByIndex(field.Index).IsZero() {
			keys = append(keys, field.Tag.Get("toml"))
		}
	}
	return keys
}

func (s *Source) columnNames() (names []string) {
	for _, column := range s.feed.columns {
		names = append(names, column.Name)
	}
	return names
}

// Zone returns the time zone of the source's days.
func (s *Source) Zone() *time.Location { return s.feed.zone }

// String says what the source is.
func (s *Source) String() string { return s.service.title + ", " + s.feed.about }

// read makes one reader's requests for a span.
func (s *Source) read(ctx context.Context, read reader, from, to time.Time) (*Table, error) {
	if err := s.client.readToken(); err != nil {
		return nil, err
	}
	t := NewTable(from, to, s.feed.columns...)
	t.Terms = s.feed.terms
	if err := read(ctx, s.client, t); err != nil {
		return nil, s.client.redacted(err)
	}
	if err := t.Finish(); err != nil {
		return nil, s.client.redacted(err)
	}
	t.Terms = s.client.redact(t.Terms)
	for i := range t.Columns {
		t.Columns[i].Unit = s.client.redact(t.Columns[i].Unit)
	}
	return t, nil
}

// readInParts calls use with a table for each part of a span, none longer than days, oldest first.
func (s *Source) readInParts(ctx context.Context, read reader, from, to time.Time, days int, use func(*Table) error) error {
	days = min(days, s.feed.days)
	for from.Before(to) {
		end := midnight(from, s.feed.zone, days)
		if to.Before(end) {
			end = to
		}
		t, err := s.read(ctx, read, from, end)
		if err != nil {
			return err
		}
		if err := use(t); err != nil {
			return err
		}
		from = end
	}
	return nil
}

// History returns the values from from up to to, oldest first. It waits where the service's rate limit
// asks for that, and says so through note. It tries a failed request again.
func (s *Source) History(ctx context.Context, from, to time.Time, note func(format string, args ...any)) (*Table, error) {
	s.client.maxBytes = maxHistoryBytes
	s.client.timeout = historyTimeout
	s.client.attempts = min(3, s.service.limit.requests)
	s.client.longestWait = historyWait
	s.client.note = note
	horizon := midnight(time.Now(), s.feed.zone, daysAhead)
	if from.Before(horizon) && to.After(horizon) {
		to = horizon
	}
	all := NewTable(from, to, s.feed.columns...)
	if err := s.readInParts(ctx, s.feed.history, from, to, s.feed.days, all.join); err != nil {
		return nil, err
	}
	if s.series >= 0 {
		all.Columns = all.Columns[s.series : s.series+1]
	}
	if all.IsEmpty() {
		return nil, errors.New(s.service.title + " has no values for these days, or has not published them yet")
	}
	return all, nil
}
