package source

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/series"
)

// each calls use for the entries of a JSON list, and stops at its first error.
func each(list gjson.Result, use func(entry gjson.Result) error) (err error) {
	if !list.IsArray() {
		return fmt.Errorf("the reply lacks the list of values: it has %s in its place", cmp.Or(list.Raw, "nothing"))
	}
	list.ForEach(func(_, entry gjson.Result) bool {
		err = use(entry)
		return err == nil
	})
	return err
}

// readNumber returns NaN for null. A number may stand in quotes.
func readNumber(value gjson.Result) (float64, error) {
	if value.Raw == "null" || value.Raw == `""` {
		return math.NaN(), nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(value.String()), 64)
	if err != nil || !value.Exists() {
		return 0, fmt.Errorf("the reply has %s in place of a number", cmp.Or(value.Raw, "nothing"))
	}
	return number, nil
}

// readTime reads Unix seconds or milliseconds, or a date and time. Zone may be nil if the times have offsets.
func readTime(value gjson.Result, zone *time.Location) (time.Time, error) {
	const firstSecond, firstMillisecond, pastMillisecond = 1e8, 1e11, 1e13
	text := value.String()
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
	case number >= firstSecond && number < firstMillisecond:
		return time.Unix(int64(number), 0), nil
	case number >= firstMillisecond && number < pastMillisecond:
		return time.Unix(int64(number/1000), 0), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err == nil {
		return at, nil
	}
	at, err = series.ParseDate(text, cmp.Or(zone, time.UTC))
	if err != nil {
		return at, fmt.Errorf("the reply has %s in place of a time", cmp.Or(value.Raw, "nothing"))
	}
	if zone == nil && !hasOffset(text) {
		return at, fmt.Errorf("the time %s has no offset from UTC, so its timezone must be given", value.Raw)
	}
	return at, nil
}

var offset = regexp.MustCompile(`(Z|[+-]\d\d:\d\d)$`)

func hasOffset(text string) bool { return offset.MatchString(text) }

// eachRow calls use for each row of parallel lists: one of times, and others of numbers.
func eachRow(times gjson.Result, lists []gjson.Result, use func(at gjson.Result, numbers []float64) error) error {
	rows := int(times.Get("#").Int())
	// A time takes at least nine bytes, so the reply's size bounds what is kept here.
	if rows > len(times.Raw)/9 {
		return errors.New("the reply's list of times holds something else")
	}
	numbers := make([]float64, rows*len(lists))
	for column, list := range lists {
		if list.IsArray() && int(list.Get("#").Int()) != rows {
			return fmt.Errorf("the reply has %d times and %d values", rows, list.Get("#").Int())
		}
		next := column
		err := each(list, func(entry gjson.Result) (err error) {
			numbers[next], err = readNumber(entry)
			next += len(lists)
			return err
		})
		if err != nil {
			return err
		}
	}
	return each(times, func(at gjson.Result) error {
		row := numbers[:len(lists)]
		numbers = numbers[len(lists):]
		return use(at, row)
	})
}

// addSlots adds a value that holds for long as slots of step, within the table's span.
func (t *Table) addSlots(column int, start, end time.Time, step time.Duration, value float64) {
	start = later(start, t.From)
	for start.Before(end) && start.Before(t.To) && !t.isFull(&t.Columns[column]) {
		next := start.Truncate(step).Add(step)
		if end.Before(next) {
			next = end
		}
		t.Add(column, start, next, value)
		start = next
	}
}
