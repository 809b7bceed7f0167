package battery

import (
	"errors"
	"regexp"
	"slices"

	"github.com/edgerule/edgerule/internal/cli"
	"github.com/edgerule/edgerule/internal/home"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/spec"
	"github.com/edgerule/edgerule/internal/storage"
	"github.com/edgerule/edgerule/internal/table"
	"github.com/edgerule/edgerule/internal/workstation"
)

// homeHeaders tell a home's columns by their names, as seriesName spells them. Power names its unit.
var homeHeaders = []struct {
	series string
	header *regexp.Regexp
}{
	{home.LoadSeries, regexp.MustCompile(`^(?:house_|home_)?(?:load|consumption)(?:_power)?_(k?w)$`)},
	{home.SolarSeries, regexp.MustCompile(`^(?:pv|solar)(?:_power|_production)?_(k?w)$`)},
	{home.SolarForecastSeries, regexp.MustCompile(`^(?:pv|solar)_forecast_(k?w)$`)},
	{home.ImportSeries, regexp.MustCompile(`^(?:import|buy)_(?:price|rate)`)},
	{home.ExportSeries, regexp.MustCompile(`^(?:export|sell|feed_in)_(?:price|rate)`)},
}

// homeSeries returns the series of a battery behind a meter, or nil unless the columns hold a load and an import price.
func homeSeries(columns []table.Column) map[string]spec.Series {
	found := map[string]spec.Series{}
	for _, wanted := range homeHeaders {
		at := slices.IndexFunc(columns, func(c table.Column) bool { return wanted.header.MatchString(seriesName(c.Name)) })
		if at < 0 {
			continue
		}
		s := spec.Series{Column: spec.Column(columns[at].Name), Known: series.DayAhead}
		if unit := wanted.header.FindStringSubmatch(seriesName(columns[at].Name))[1:]; len(unit) > 0 {
			s.Unit = map[string]string{"w": "W", "kw": "kW"}[unit[0]]
		}
		found[wanted.series] = s
	}
	if found[home.LoadSeries].Column == "" || found[home.ImportSeries].Column == "" {
		return nil
	}
	return found
}

func startHome(draft *spec.Draft, outset *workstation.Outset, found map[string]spec.Series) error {
	unit, err := storage.ParsePriceUnit("--unit", outset.Unit)
	if outset.Unit == "" {
		return errors.New("these are a home's load and prices; name the prices' unit with --unit, such as EUR/kWh")
	} else if err != nil {
		return cli.WrongCall("%v", err)
	}
	_, err = outset.Files.Series(home.LoadSeries, found[home.LoadSeries])
	if err != nil {
		return err
	}
	for _, wanted := range homeHeaders {
		s, ok := found[wanted.series]
		if !ok {
			continue
		}
		draft.Section("series", wanted.series)
		draft.Key("column", s.Column, "")
		switch wanted.series {
		case home.LoadSeries, home.SolarSeries:
			draft.Key("unit", s.Unit, "")
			draft.Key("known", series.Live, "")
		case home.SolarForecastSeries:
			draft.Key("unit", s.Unit, "")
			draft.Key("known", s.Known, "")
		default:
			draft.Key("unit", outset.Unit, "")
			draft.Key("known", s.Known, "")
			draft.Key("published_at", "13:00", "when your supplier has tomorrow's prices")
		}
	}
	if _, ok := found[home.ExportSeries]; !ok {
		draft.Section("tariff", "export")
		draft.Key("fixed_per_kwh", 0, "what an export earns, in "+unit.Currency)
	}
	draft.Section("grid")
	draft.Hint("import_limit_kw", 17, "")
	draft.Hint("export_limit_kw", 5, "")
	draft.Hint("charge_from_grid", false, "")
	draft.Hint("export_from_battery", false, "")
	writeBattery(draft, 10, unit, "where a backtest starts")
	return nil
}
