// Package statistics reads a home's history from Home Assistant's long-term statistics. Only edgerule links it.
package statistics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
	"github.com/edgerule/edgerule/internal/link/source"
)

const (
	hourSeconds = 3600
	// daysPerRequest keeps a small computer's answer quick.
	daysPerRequest = 60
	maxEntities    = 64
)

// Home is a connection to one Home Assistant. Its errors hold no secret.
type Home struct {
	session  *session
	token    string
	zone     *time.Location
	entities []string
}

// Open signs in, until ctx ends. Without entities, History reads the Energy dashboard's meters.
// A mistake in the settings is a spec.KeyError.
func Open(ctx context.Context, address, tokenFile string, entities []string) (*Home, error) {
	switch {
	case address == "":
		return nil, spec.Invalid("url", "is missing: give Home Assistant's address, such as http://homeassistant.local:8123")
	case tokenFile == "":
		return nil, spec.Invalid("token_file", "is missing: Home Assistant needs a long-lived access token, in a file of its own")
	case len(entities) > maxEntities:
		return nil, spec.Invalid("entity", "may be given at most %d times", maxEntities)
	}
	base, err := source.ParseURL(address)
	if err != nil {
		return nil, err
	}
	h := &Home{entities: entities}
	h.token, err = source.ReadToken(tokenFile)
	if err != nil {
		return nil, err
	}
	h.session, err = dial(ctx, base, h.token)
	if err != nil {
		return nil, h.redacted(err)
	}
	var config struct {
		TimeZone string `json:"time_zone"`
	}
	if err := h.session.call("get_config", nil, &config); err != nil {
		return nil, h.redacted(err)
	}
	h.zone, err = time.LoadLocation(config.TimeZone)
	return h, h.redacted(err)
}

func (h *Home) redacted(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(source.Redact(err.Error(), h.token))
}

// Zone returns the home's time zone.
func (h *Home) Zone() *time.Location { return h.zone }

// History returns hourly means from from up to to: of each entity, or else of the home's load and solar power.
func (h *Home) History(_ context.Context, from, to time.Time, _ func(string, ...any)) (*source.Table, error) {
	read := h.readEntities
	if len(h.entities) == 0 {
		read = h.readDashboard
	}
	t := source.NewTable(from, to)
	if err := read(t); err != nil {
		return nil, h.redacted(err)
	}
	if err := t.Finish(); err != nil {
		return nil, err
	}
	if t.IsEmpty() {
		return nil, errors.New("there are no statistics for these days in Home Assistant")
	}
	return t, nil
}

// hours holds one statistic's values by their hour's start, in Unix seconds.
type hours map[int64]float64

// readHours returns a field of each statistic, from the hour before the table's span. Energy is in kWh, and power in kW.
func (h *Home) readHours(t *source.Table, ids []string, field string) (map[string]hours, error) {
	all := map[string]hours{}
	for _, id := range ids {
		all[id] = hours{}
	}
	for from := t.From.Add(-time.Hour); from.Before(t.To) && len(ids) > 0; from = from.AddDate(0, 0, daysPerRequest) {
		var result map[string][]map[string]*float64
		err := h.session.call("recorder/statistics_during_period", map[string]any{
			"start_time": from.UTC(), "end_time": from.AddDate(0, 0, daysPerRequest).UTC(), "statistic_ids": ids,
			"period": "hour", "types": []string{field}, "units": map[string]string{"energy": "kWh", "power": "kW"},
		}, &result)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			for _, row := range result[id] {
				if row["start"] != nil && row[field] != nil {
					all[id][int64(*row["start"]/1000)] = *row[field]
				}
			}
		}
	}
	return all, nil
}

func (h *Home) readEntities(t *source.Table) error {
	type statistic struct {
		ID     string `json:"statistic_id"`
		Unit   string `json:"statistics_unit_of_measurement"`
		HasSum bool   `json:"has_sum"`
	}
	var known []statistic
	if err := h.session.call("recorder/list_statistic_ids", nil, &known); err != nil {
		return err
	}
	for column, id := range h.entities {
		at := slices.IndexFunc(known, func(s statistic) bool { return s.ID == id })
		if at < 0 {
			var ids []string
			for _, s := range known {
				ids = append(ids, s.ID)
			}
			return fmt.Errorf("%s has no long-term statistics, which need a state_class; the nearest that has is %s", id, cmp.Or(spec.Nearest(id, ids), "none"))
		}
		s := known[at]
		isEnergy := unit.Energy(s.Unit).Watts != 0
		field := "mean"
		if s.HasSum {
			field = "change"
		}
		if isEnergy && s.HasSum || unit.Power(s.Unit).Watts != 0 {
			s.Unit = "kW" // an hour's kWh is its mean kW
		}
		read, err := h.readHours(t, []string{id}, field)
		if err != nil {
			return err
		}
		t.Columns = append(t.Columns, source.Column{Name: id, Unit: source.Redact(s.Unit, h.token)})
		for start, value := range read[id] {
			if !s.HasSum || read[id].has(start-hourSeconds) {
				add(t, column, start, value)
			}
		}
	}
	return nil
}

// has reports whether the hour has a value. After an hour without one, a meter's change holds all that it had missed.
func (h hours) has(start int64) bool {
	_, found := h[start]
	return found
}

func add(t *source.Table, column int, start int64, value float64) {
	t.Add(column, time.Unix(start, 0), time.Unix(start+hourSeconds, 0), source.Rounded(math.Round(1e6*value)/1e6))
}
