package recipe

import (
	"errors"
	"fmt"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/data/series"
)

// Context is the recipe that reads a request's context and nothing else.
type Context struct {
	Fields
	// Calendar, if set, adds the features of the request's DateField after those of the Fields.
	Calendar *Calendar `json:"calendar,omitempty"`
	// Output j, in the problem's units, is Centers[j] + Scales[j]·(the predictor's output j).
	Centers []float64 `json:"centers"`
	Scales  []float64 `json:"scales"`
}

// Calendar says what a Context reads from a date besides its weekday.
type Calendar struct {
	// Zone is the time zone in which a date with a time of day is read.
	Zone     string `json:"zone"`
	Seasons  bool   `json:"seasons,omitempty"`
	Holidays string `json:"holidays,omitempty"`
}

// Name implements Recipe. A calendar changes the name, so that a controller which cannot read one says so.
func (c *Context) Name() string {
	if c.Calendar != nil {
		return "dated-context"
	}
	return "context"
}

// Validate implements Recipe.
func (c *Context) Validate() error {
	if len(c.Centers) != len(c.Scales) {
		return errors.New("its centers and scales differ in number")
	}
	if c.Calendar != nil {
		if _, err := holiday.Of(c.Calendar.Holidays); err != nil {
			return fmt.Errorf("its holidays %w", err)
		}
		if _, err := time.LoadLocation(c.Calendar.Zone); err != nil {
			return err
		}
	}
	return c.Fields.Validate()
}

// Shape implements Recipe. Without fields or a calendar there is one feature, which is always 0.
func (c *Context) Shape() Shape {
	inputs := c.Width()
	if c.Calendar != nil {
		inputs += c.Calendar.features().Width()
	}
	return Shape{Rows: 1, Inputs: max(1, inputs), Outputs: len(c.Centers)}
}

func (c *Calendar) features() DayFeatures {
	return DayFeatures{Seasons: c.Seasons, HasHolidays: c.Holidays != "", CoveredDays: 1}
}

// Lookback implements Recipe.
func (*Context) Lookback() time.Duration { return 0 }

// NewReader implements Recipe.
func (c *Context) NewReader() Reader {
	r := &contextReader{recipe: c}
	if c.Calendar != nil {
		// Validate has checked the holidays and the zone.
		r.calendar = c.Calendar.features()
		r.calendar.Holidays, _ = holiday.Of(c.Calendar.Holidays)
		r.zone, _ = time.LoadLocation(c.Calendar.Zone)
	}
	return r
}

type contextReader struct {
	recipe   *Context
	calendar DayFeatures
	zone     *time.Location
	notes    []string
}

func (r *contextReader) Read(features []float32, input Input) (missing []string, err error) {
	r.notes, err = r.recipe.Read(features, input.Context, r.notes[:0])
	if err == nil && r.recipe.Calendar != nil {
		err = r.readDate(features[r.recipe.Width():][:r.calendar.Width()], input.Context[DateField])
	}
	return r.notes, err
}

// readDate writes the calendar features. A missing date does not default to today, since the request
// may be about tomorrow.
func (r *contextReader) readDate(features []float32, value any) error {
	const lack = "the context lacks " + DateField + ", the day to decide for"
	if IsBlank(value) {
		if r.recipe.Strict {
			return errors.New(lack)
		}
		clear(features)
		r.notes = append(r.notes, lack+": used an average day")
		return nil
	}
	day, err := ParseDay(value, r.zone)
	if err != nil {
		return err
	}
	r.calendar.Read(features, day)
	return nil
}

// ParseDay returns the start of the day that the value of a DateField names.
func ParseDay(value any, zone *time.Location) (time.Time, error) {
	text, _ := value.(string)
	day, err := series.ParseDate(text, zone)
	if err != nil {
		return day, fmt.Errorf("%s must be a day such as \"2024-03-31\", not %.40q", DateField, fmt.Sprint(value))
	}
	return series.Midnight(day, 0), nil
}

func (r *contextReader) Restore(prediction []float64, outputs []float32) {
	for j, output := range outputs {
		prediction[j] = r.recipe.Centers[j] + r.recipe.Scales[j]*float64(output)
	}
}
