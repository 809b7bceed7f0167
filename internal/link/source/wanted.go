package source

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
)

// Wanted says how a model reads a series.
type Wanted struct {
	// Unit is empty if the model names none. Values then keep the source's.
	Unit string
	// Column is the one that the model was trained on, or empty.
	Column string
	// Lookback is how far back the model reads.
	Lookback time.Duration
	// Zone is the site's, for the times in messages.
	Zone *time.Location
}

func newPoller(name string, settings Settings, wanted Wanted, logger *slog.Logger) (*poller, error) {
	s, err := openFor(name, settings, wanted)
	if err != nil {
		return nil, err
	}
	p := &poller{name: name, source: s, column: s.series, wanted: wanted, logger: logger, share: rand.Float64()}
	p.about = s.String()
	column := s.feed.columns[p.column]
	if len(s.feed.columns) > 1 && column.Name != name {
		p.about += ", its " + column.Name
	}
	if column.Unit == "" && s.name == "json" && wanted.Unit != "" {
		return nil, spec.Invalid("unit", "is missing: give that of the service's values, which are converted to the model's %s", wanted.Unit)
	}
	if _, err := p.conversion(column.Unit); err != nil {
		return nil, spec.Invalid("", "cannot be used: %v", err)
	}
	return p, nil
}

// openFor opens the series that the settings name. By default that is the one that the model was trained on,
// or else the one with its name, or else the service's first.
func openFor(name string, settings Settings, wanted Wanted) (*Source, error) {
	if settings.Series != "" {
		return Open(settings)
	}
	trained, _, _ := strings.Cut(wanted.Column, " (")
	for _, guess := range []string{cmp.Or(trained, name), name} {
		named := settings
		named.Series = guess
		s, err := Open(named)
		if err == nil {
			return s, nil
		}
	}
	s, err := Open(settings)
	if err != nil {
		return nil, err
	}
	if len(s.feed.columns) > 1 {
		return nil, spec.Invalid("series", "is missing: %s has %s", s.service.title, strings.Join(s.columnNames(), " and "))
	}
	s.series = 0
	return s, nil
}

// conversion returns the factor from a unit of the source to the model's.
func (p *poller) conversion(from string) (float64, error) {
	if from == "" || p.wanted.Unit == "" {
		return 1, nil
	}
	factor, ok := unit.Convert(from, p.wanted.Unit)
	currency := p.source.feed.currency
	if currency != "" {
		_, ok = unit.Convert(currency+"/kWh", p.wanted.Unit)
		from += " of " + currency
	}
	if !ok {
		return 0, lasting{fmt.Errorf("%s gives %s, and the model has %s in %s", p.source.service.title, from, p.name, p.wanted.Unit)}
	}
	return factor, nil
}
