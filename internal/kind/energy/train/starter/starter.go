// Package starter writes the first spec of a battery, a home or a whole site from the user's files.
package starter

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

// Write writes the price, or a home's series, as the files describe them, and a battery for the user to replace.
func Write(draft *spec.Draft, options *train.InitOptions) error {
	if options.Files == nil {
		return train.ErrNoData
	}
	site, err := findHome(options)
	if err != nil {
		return err
	}
	if site != nil {
		return site.start(draft)
	}
	price, unit, err := findPrice(options)
	if err != nil {
		return err
	}
	price.Series, err = options.Files.Declare(battery.PriceSeries, price.Series)
	if err != nil {
		return err
	}
	options.Findings = append(options.Findings, fmt.Sprintf("the battery trades on %s, with no site behind it; for a site, name its meter with --series load=COLUMN", price.Column))
	if price.DayZone != "" {
		options.Warn("%s trades the days of %s, so the last prices of a day in %s come a day later than the spec says; --timezone %[2]s is exact",
			price.Portal, price.DayZone, cmp.Or(options.Data.Timezone, "UTC"))
	}
	realTime, err := looksRealTime(options.Files, price)
	if err != nil {
		return err
	}
	if realTime {
		price.Known = series.Live
		options.Findings = append(options.Findings, "it is a real-time price, which the battery knows for the present slot and no further")
	}
	writePrice(draft, price)
	dayAhead := ""
	if realTime {
		dayAhead, err = writeDayAhead(draft, options.Files, price)
		if err != nil {
			return err
		}
	}
	if err := suggestSeries(draft, options.Files, price, dayAhead); err != nil {
		return err
	}
	capacity := 2000
	if unit.PerMWh > 1 { // prices for each kWh are a household's
		capacity = 10
	}
	if !realTime {
		writeBattery(draft, capacity, unit, "each day starts and ends here")
		return nil
	}
	writeBattery(draft, capacity, unit, "where a backtest starts")
	draft.Section("schedule")
	draft.Key("rolling", true, "decide anew at each slot")
	return nil
}

func findPrice(options *train.InitOptions) (table.Price, battery.PriceUnit, error) {
	if len(options.Columns) > 1 {
		return table.Price{}, battery.PriceUnit{}, cli.WrongCall("a battery trades on one price, so give one --column")
	}
	price, err := options.Files.Price(strings.Join(options.Columns, ""))
	if err != nil && len(options.Columns) == 0 {
		err = fmt.Errorf("%w; or for a site, name its meter with --series load=COLUMN", err)
	}
	if err != nil {
		return price, battery.PriceUnit{}, err
	}
	price.Unit = cmp.Or(options.Unit, price.Unit)
	if price.Unit == "" {
		_, err := options.Files.Series(battery.PriceSeries, price.Series)
		return price, battery.PriceUnit{}, errors.Join(err, fmt.Errorf("the data gives no unit for %q; name it with --unit, such as EUR/MWh or p/kWh", price.Column))
	}
	unit, err := battery.PriceUnitOf(&spec.Common{Series: map[string]spec.Series{battery.PriceSeries: price.Series}})
	invalid := new(spec.KeyError)
	if errors.As(err, &invalid) {
		err = cli.WrongCall("--unit %s", invalid.Cause)
	}
	return price, unit, err
}

func writePrice(draft *spec.Draft, price table.Price) {
	draft.Section("series", battery.PriceSeries)
	draft.Key("column", price.Column, "")
	draft.SeriesKeys(price.Series)
	draft.Key("unit", price.Unit, "")
	switch {
	case price.Known == series.DayAhead:
		draft.Key("known", price.Known, `so a plan needs no forecast; "afterwards" learns one, as for bidding`)
		draft.Key("published_at", price.PublishedAt, fmt.Sprintf("when %s has tomorrow's prices", price.Portal))
		writePublishedUntil(draft, price.Series)
	case price.Known == series.Live:
		draft.Key("known", price.Known, `from its slot's start; write "afterwards" if you learn it only later`)
	case price.Portal != "":
		draft.Key("known", price.Known, "so the rule learns to forecast it")
	default:
		draft.Key("known", price.Known, `so the rule forecasts it; write "day-ahead" if you have each day's prices in advance`)
		draft.Hint("published_at", "13:00", `with "day-ahead": when tomorrow's prices come`)
	}
}

func writePublishedUntil(draft *spec.Draft, price spec.Series) {
	if price.PublishedUntil != "" {
		draft.Key("published_until", price.PublishedUntil, "where the market's day ends")
	}
}

// suggestSeries lists the other columns as comments, since only the user knows when their values are known.
func suggestSeries(draft *spec.Draft, files *table.Files, price table.Price, declared string) error {
	const most = 6
	if price.Known == series.DayAhead {
		return nil
	}
	columns, err := files.SeriesColumns()
	suggested := 0
	for _, column := range columns {
		if column.Min == column.Max || column.Name == declared || files.Same(column.Name, string(price.Column)) || suggested == most {
			continue
		}
		draft.Blank()
		if suggested == 0 {
			draft.Comment(`Other columns can help the forecast. Write "day-ahead" only for one that you have in advance.`)
		}
		suggested++
		draft.SectionHint("series", seriesName(column.Name))
		draft.Hint("column", column.Name, "")
		draft.Hint("known", series.Afterwards, "")
	}
	return err
}

// seriesName makes a header fit for a topic, and keeps it from the names that have a meaning.
func seriesName(header string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(header), "_"), "_")
	switch name {
	case "", battery.PriceSeries, "soc", "battery_power", "grid_power":
		return "other_" + name
	}
	return name
}

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

func writeBattery(draft *spec.Draft, capacity int, unit battery.PriceUnit, aboutStart string) {
	draft.Section("battery")
	draft.Comment("An example: put in your battery's figures.")
	draft.Key("capacity_kwh", capacity, "")
	draft.Key("charge_kw", capacity/2, "on the grid side")
	draft.Key("discharge_kw", capacity/2, "")
	draft.Key("charge_efficiency", 0.95, "")
	draft.Key("discharge_efficiency", 0.95, "")
	draft.Key("soc_start_percent", 50, aboutStart)
	draft.Hint("soc_min_percent", 10, "a reserve")
	draft.Hint("wear_per_mwh", 0, fmt.Sprintf("in %s for each MWh delivered", unit.Currency))
	draft.Hint("max_cycles_per_day", 2, "as a warranty may ask")
}
