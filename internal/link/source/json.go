package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/link/mapping"
)

// JSONSettings describes a service that answers a GET with JSON.
type JSONSettings struct {
	TokenHeader    string `toml:"token_header"`
	DaysPerRequest int    `toml:"days_per_request"`

	Path     string `toml:"path"`
	StartKey string `toml:"start_key"`
	EndKey   string `toml:"end_key"`
	ValueKey string `toml:"value_key"`

	Unit         string  `toml:"unit"`
	Scale        float64 `toml:"scale"`
	Timezone     string  `toml:"timezone"`
	TimeMarks    string  `toml:"time_marks"`
	OmitsRepeats bool    `toml:"omits_repeats"`

	PublishedAt  string `toml:"published_at"`
	EveryMinutes int    `toml:"every_minutes"`
}

var anyJSON = service{
	title: "JSON",
	keys: []string{
		"token_file", "token_header", "days_per_request", "path", "start_key", "end_key", "value_key",
		"unit", "scale", "timezone", "time_marks", "omits_repeats", "published_at", "every_minutes",
	},
	limit: rateLimit{30, time.Minute}, open: openJSON,
}

// jsonService is checked JSONSettings.
type jsonService struct {
	JSONSettings
	url string
	// zone is nil if the times must have offsets.
	zone *time.Location
	// These paths are compiled.
	list, start, end, value string
}

func openJSON(settings Settings) (*feed, error) {
	s := &jsonService{JSONSettings: settings.JSONSettings, url: strings.TrimSpace(settings.URL)}
	s.TimeMarks = cmp.Or(s.TimeMarks, spec.MarksStart)
	var err error
	s.zone, err = spec.LoadZone("timezone", s.Timezone)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.validate(settings.TokenFile != ""), s.compilePaths()); err != nil {
		return nil, err
	}
	f := &feed{
		about:   "a list of values",
		columns: []Column{{Name: "value", Unit: strings.TrimSpace(s.Unit)}},
		zone:    s.dayZone(), days: cmp.Or(s.DaysPerRequest, 31),
		history: s.read,
	}
	if !strings.Contains(s.url, "${from") {
		f.days = math.MaxInt16
		f.hasNoPast = true
	}
	if s.PublishedAt == "" {
		f.schedule = schedule{every: time.Duration(cmp.Or(s.EveryMinutes, 60)) * time.Minute, patience: day}
		return f, nil
	}
	publishedAt, err := spec.TimeOfDay(s.PublishedAt).SinceMidnight("published_at")
	f.schedule = schedule{zone: s.zone, publishedAt: publishedAt, patience: auction.patience}
	return f, err
}

func (s *jsonService) dayZone() *time.Location { return cmp.Or(s.zone, time.UTC) }

func (s *jsonService) validate(hasToken bool) error {
	switch {
	case s.url == "":
		return spec.Invalid("url", "is missing: give the whole address that answers with JSON")
	case strings.Contains(s.fill(NewTable(time.Time{}, time.Time{}), ""), "${"):
		return spec.Invalid("url", "has a ${name} that is not from, to, from_date, to_date, from_unix, to_unix, from_ms, to_ms or token")
	case !hasToken && (s.TokenHeader != "" || strings.Contains(s.url, "${token}")):
		return spec.Invalid("token_file", "is missing")
	case s.TokenHeader != "" && !httpguts.ValidHeaderFieldName(s.TokenHeader):
		return spec.Invalid("token_header", "must be a header's name alone, such as X-Api-Key")
	case s.PublishedAt != "" && s.EveryMinutes != 0:
		return spec.Invalid("every_minutes", "is for a service without published_at")
	case s.PublishedAt != "" && s.zone == nil:
		return spec.Invalid("timezone", "is missing, and published_at needs it")
	}
	return cmp.Or(
		spec.OneOf("time_marks", &s.TimeMarks, spec.MarksStart, spec.MarksEnd),
		spec.Within("days_per_request", cmp.Or(s.DaysPerRequest, 1), 1, 3660),
		spec.Within("every_minutes", cmp.Or(s.EveryMinutes, 1), 1, 1440),
		spec.Within("scale", s.Scale, -1e12, 1e12),
	)
}

func (s *jsonService) compilePaths() (err error) {
	for _, p := range []struct {
		compiled  *string
		key, text string
	}{
		{&s.list, "path", s.Path}, {&s.start, "start_key", cmp.Or(s.StartKey, "start")},
		{&s.end, "end_key", cmp.Or(s.EndKey, "end")}, {&s.value, "value_key", cmp.Or(s.ValueKey, "value")},
	} {
		*p.compiled, err = mapping.CompilePath(p.text)
		if err != nil {
			return spec.Invalid(p.key, "%v", err)
		}
	}
	return nil
}

// fill returns the URL for the table's span.
func (s *jsonService) fill(t *Table, token string) string {
	first, last := t.dates(s.dayZone())
	return strings.NewReplacer(
		"${from}", t.From.UTC().Format(time.RFC3339), "${to}", t.To.UTC().Format(time.RFC3339),
		"${from_date}", first, "${to_date}", last,
		"${from_unix}", strconv.FormatInt(t.From.Unix(), 10), "${to_unix}", strconv.FormatInt(t.To.Unix(), 10),
		"${from_ms}", strconv.FormatInt(t.From.UnixMilli(), 10), "${to_ms}", strconv.FormatInt(t.To.UnixMilli(), 10),
		"${token}", url.QueryEscape(token),
		" ", "%20", `"`, "%22",
	).Replace(s.url)
}

func (s *jsonService) read(ctx context.Context, c *client, t *Table) error {
	r := request{url: s.fill(t, c.token), header: http.Header{}}
	switch {
	case s.TokenHeader != "":
		r.header.Set(s.TokenHeader, c.token)
	case c.token != "" && !strings.Contains(s.url, "${token}"):
		r.header = c.bearer()
	}
	reply, err := c.getJSON(ctx, r)
	if hasStatus(err, http.StatusNotFound) && strings.Contains(s.url, "${from") || err == nil && !reply.Exists() {
		return nil // not published yet
	}
	if err != nil {
		return err
	}
	if s.list != "" {
		reply = reply.Get(s.list)
	}
	entries := NewTable(t.From, t.To, t.Columns...)
	if err := s.addEntries(reply, &jsonEntries{service: s, table: entries}); err != nil {
		return err
	}
	if entries.isFull(&entries.Columns[0]) {
		return errTooManyValues
	}
	s.addSlots(entries, t)
	return nil
}

// addEntries reads a list of objects, an object of parallel lists, or an object whose keys are times.
func (s *jsonService) addEntries(found gjson.Result, entries *jsonEntries) (err error) {
	switch {
	case found.IsArray():
		return each(found, func(entry gjson.Result) error {
			if !entry.Get(s.start).Exists() || !entry.Get(s.value).Exists() {
				return fmt.Errorf("start_key and value_key must name keys of the entry %s", entry.Raw)
			}
			return entries.addText(entry.Get(s.start), entry.Get(s.end), entry.Get(s.value))
		})
	case found.Get(s.start).IsArray():
		return eachRow(found.Get(s.start), []gjson.Result{found.Get(s.value)}, func(at gjson.Result, row []float64) error {
			return entries.add(at, gjson.Result{}, row[0])
		})
	case found.IsObject():
		found.ForEach(func(at, value gjson.Result) bool {
			err = entries.addText(at, gjson.Result{}, value)
			return err == nil
		})
		if err != nil {
			return fmt.Errorf("path must name a list, or an object whose keys are times: %w", err)
		}
		return nil
	}
	return errors.New("the reply has no list at the configured path")
}

// jsonEntries adds a reply's entries to a table, in the reply's order.
type jsonEntries struct {
	service  *jsonService
	table    *Table
	previous time.Time
}

func (e *jsonEntries) addText(at, end, value gjson.Result) error {
	number, err := readNumber(value)
	if err != nil {
		return err
	}
	return e.add(at, end, number)
}

func (e *jsonEntries) add(at, until gjson.Result, value float64) error {
	start, err := e.service.readTimeAfter(at, e.previous)
	if err != nil {
		return err
	}
	e.previous = start
	var end time.Time
	if until.Type != gjson.Null && e.service.TimeMarks == spec.MarksStart {
		end, err = e.service.readTimeAfter(until, start)
	}
	e.table.Add(0, start, end, Rounded(value*cmp.Or(e.service.Scale, 1)))
	return err
}

// readTimeAfter takes a local time in the hour that the clocks repeat for the second one, if the first is not after previous.
func (s *jsonService) readTimeAfter(value gjson.Result, previous time.Time) (time.Time, error) {
	at, err := readTime(value, s.zone)
	if err != nil || value.Type != gjson.String || hasOffset(value.Str) || at.After(previous) {
		return at, err
	}
	again := at.Add(time.Hour)
	if series.SinceMidnight(again.In(s.dayZone())) == series.SinceMidnight(at.In(s.dayZone())) {
		return again, nil
	}
	return at, nil
}

// addSlots gives the entries their starts and ends, and adds them to t.
func (s *jsonService) addSlots(entries, t *Table) {
	points := inOrder(entries.Columns[0].Points)
	if s.OmitsRepeats {
		series.HoldUntilNext(points, s.dayZone(), 0)
	}
	if s.TimeMarks == spec.MarksEnd {
		// Reversed in time, ends are starts.
		mirror(points)
		series.SetEnds(points, time.Hour, time.UTC)
		mirror(points)
	}
	series.SetEnds(points, time.Hour, s.dayZone())
	step := commonStep(points)
	for _, p := range points {
		start, end := time.Unix(p.Start, 0), time.Unix(p.End, 0)
		if s.OmitsRepeats || end.Sub(start) > 25*time.Hour {
			t.addSlots(0, start, end, step, p.Value)
		} else {
			t.Add(0, start, end, p.Value)
		}
	}
}

// mirror turns time around. A point without an end keeps none.
func mirror(points []series.Point) {
	slices.Reverse(points)
	for i, p := range points {
		points[i].Start, points[i].End = -p.End, -p.Start
	}
}

// commonStep returns the longest step, up to an hour, on which all points start.
func commonStep(points []series.Point) time.Duration {
	for _, step := range []int64{3600, 1800, 900} {
		if !slices.ContainsFunc(points, func(p series.Point) bool { return p.Start%step != 0 }) {
			return time.Duration(step) * time.Second
		}
	}
	return 5 * time.Minute
}
