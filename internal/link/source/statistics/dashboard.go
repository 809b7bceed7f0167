package statistics

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/edgerule/edgerule/internal/link/source"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// flow names the meters of what an energy source gives to the home, and takes from it.
type flow struct {
	From string `json:"stat_energy_from"`
	To   string `json:"stat_energy_to"`
}

// meter is one of the Energy dashboard's.
type meter struct {
	// kind is "grid", "solar" or "battery", and sign is 1 for what the home gets.
	kind string
	sign float64
}

func (h *Home) dashboardMeters() (map[string]meter, error) {
	var preferences struct {
		Sources []struct {
			Type string `json:"type"`
			flow
			// Older versions list a grid's meters.
			Imports []flow `json:"flow_from"`
			Exports []flow `json:"flow_to"`
		} `json:"energy_sources"`
	}
	if err := h.session.call("energy/get_prefs", nil, &preferences); err != nil {
		return nil, fmt.Errorf("%w; set up the Energy dashboard, or name sensors with --entity", err)
	}
	meters := map[string]meter{}
	for _, s := range preferences.Sources {
		if !slices.Contains([]string{"grid", "solar", "battery"}, s.Type) {
			continue
		}
		for _, f := range slices.Concat([]flow{s.flow}, s.Imports, s.Exports) {
			meters[f.From] = meter{s.Type, 1}
			meters[f.To] = meter{s.Type, -1}
		}
	}
	delete(meters, "")
	if !slices.Contains(slices.Collect(maps.Values(meters)), meter{"grid", 1}) {
		return nil, errors.New("the Energy dashboard has no meter for the grid's import: add one, or name sensors with --entity")
	}
	return meters, nil
}

// readDashboard gives the load as the dashboard does: the import, the solar power and the battery's discharge, less the export and its charge.
// An hour counts if the import was measured in it and in the hour before. A meter may be silent, as an inverter's is at night,
// but not in an outage.
func (h *Home) readDashboard(t *source.Table) error {
	meters, err := h.dashboardMeters()
	if err != nil {
		return err
	}
	ids := slices.Sorted(maps.Keys(meters))
	read, err := h.readHours(t, ids, "change")
	if err != nil {
		return err
	}
	load, solar, imported := hours{}, hours{}, hours{}
	var silent []string
	for _, id := range ids {
		if len(read[id]) == 0 {
			silent = append(silent, id)
		}
		for start, kWh := range read[id] {
			load[start] += meters[id].sign * kWh
			switch meters[id] {
			case meter{"solar", 1}:
				solar[start] += kWh
			case meter{"grid", 1}:
				imported[start] += kWh
			}
		}
	}
	if len(silent) > 0 {
		t.Terms = "These meters of the Energy dashboard have no statistics in these days, and count as 0: " + source.Redact(phrase.FirstFew(silent), h.token)
	}
	t.Columns = []source.Column{{Name: "load", Unit: "kW"}}
	if len(solar) > 0 {
		t.Columns = append(t.Columns, source.Column{Name: "solar", Unit: "kW"})
	}
	lost := map[int64]bool{}
	for _, id := range ids {
		for _, start := range read[id].outages(load) {
			lost[start] = true
		}
	}
	for start := range imported {
		if !imported.has(start-hourSeconds) || lost[start] {
			continue
		}
		add(t, 0, start, load[start])
		if len(solar) > 0 {
			add(t, 1, start, solar[start])
		}
	}
	return nil
}
