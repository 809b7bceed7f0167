package starter

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
	"github.com/edgerule/edgerule/internal/kind/energy/home"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/support/phrase"
	"github.com/edgerule/edgerule/internal/train"
)

// seriesOfRole holds the names that --series takes.
var seriesOfRole = map[role]string{
	consumptionRole: home.LoadSeries, gridImportRole: "grid_import", gridExportRole: "grid_export",
	solarRole: home.SolarSeries, solarForecastRole: home.SolarForecastSeries,
	importPriceRole: home.ImportSeries, exportPriceRole: home.ExportSeries,
	hotWaterRole: hotWaterSeries, chargerRole: "charger",
}

// homeDraft collects what `edgerule init` finds for a battery behind a meter.
type homeDraft struct {
	options  *train.InitOptions
	channels []channel
	cars     []carDraft
	series   map[string]spec.Series
	// used holds the labels of the channels that the series read.
	used []string
	// meterMarks is --time-marks, if the prices are in another file and so must not get it.
	meterMarks string
}

// findHome returns nil unless the files hold a site's meter.
func findHome(options *train.InitOptions) (*homeDraft, error) {
	cars, err := findCars(options)
	if err != nil {
		return nil, err
	}
	channels, err := findChannels(options.Files)
	if err != nil {
		return nil, err
	}
	h := &homeDraft{options: options, channels: channels, cars: cars, series: map[string]spec.Series{}}
	if err := h.applyFlags(); err != nil {
		return nil, err
	}
	switch {
	case slices.ContainsFunc(h.channels, h.isMeter):
		return h, nil
	case cars != nil:
		return nil, errors.New("the files have a charger's sessions, but no column reads as the site's meter: name it with --series load=COLUMN")
	}
	return nil, nil
}

// applyFlags gives each role that the user names to that channel alone. A --column is a price unless it reads as a meter.
func (h *homeDraft) applyFlags() error {
	names := slices.Sorted(maps.Values(seriesOfRole))
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(h.options.Series)), slices.Sorted(maps.Keys(h.options.SeriesUnits))) {
		if !slices.Contains(names, name) {
			return cli.WrongCall("a site has no series %q; the names are %s", name, strings.Join(names, ", "))
		}
	}
	for _, column := range h.options.Columns {
		at := h.channelOf(column)
		if at < 0 {
			continue // the price's own search says what is wrong with it
		}
		c := h.channels[at]
		if c.role == unknownRole || bareLabel.MatchString(table.HeaderWords(c.label)) && !c.readsEnergy() {
			c.role = importPriceRole
		}
		h.assign(at, c.role)
	}
	for _, r := range slices.Sorted(maps.Keys(seriesOfRole)) {
		column, named := h.options.Series[seriesOfRole[r]]
		if !named {
			continue
		}
		at := h.channelOf(column)
		if at < 0 && column != "" {
			return fmt.Errorf("--series %s: the data has no column of numbers %q; it has %s", seriesOfRole[r], column, phrase.FirstFew(labelsOf(h.channels)))
		}
		h.assign(at, r)
	}
	return nil
}

func (h *homeDraft) channelOf(column string) int {
	return slices.IndexFunc(h.channels, func(c channel) bool {
		return strings.EqualFold(c.label, column) || c.Where == nil && c.file.Same(c.label, column) && (c.isPrice() || !isNumber(column))
	})
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

func (c channel) isPrice() bool { return c.role == importPriceRole || c.role == exportPriceRole }

// assign gives a role to the channel at an index and to no other, or with -1 to none.
func (h *homeDraft) assign(at int, r role) {
	for i := range h.channels {
		if i == at {
			h.channels[i].role = r
		} else if h.channels[i].role == r {
			h.channels[i].role = unknownRole
		}
	}
}

// isMeter reports whether a channel is a site's load. A market's load has no unit or a large one, and comes with a wholesale price.
func (h *homeDraft) isMeter(c channel) bool {
	if c.role != consumptionRole && c.role != gridImportRole {
		return false
	}
	isRetail := func(price channel) bool {
		unit := strings.ToLower(cmp.Or(h.options.Unit, price.priceUnit))
		return price.isPrice() && (strings.HasSuffix(unit, "kwh") || unit == "" && importLabel.MatchString(table.HeaderWords(price.label)))
	}
	_, named := h.options.Series[seriesOfRole[c.role]]
	return named || c.isFlow() || guessUnit(c, false) != "" || slices.ContainsFunc(h.channels, isRetail)
}

func (h *homeDraft) start(draft *spec.Draft) error {
	unit, err := h.findPrices()
	if err != nil {
		return err
	}
	if err := h.findPower(); err != nil {
		return err
	}
	if err := h.findAssetPowers(); err != nil {
		return err
	}
	unused := slices.DeleteFunc(labelsOf(h.channels), func(label string) bool { return slices.Contains(h.used, label) })
	if len(unused) > 0 {
		h.options.Findings = append(h.options.Findings, "not used, unless --series names them: "+phrase.FirstFew(unused))
	}
	h.write(draft, unit)
	return nil
}

// findPrices adds the prices' series, and returns the import price's unit.
func (h *homeDraft) findPrices() (unit battery.PriceUnit, err error) {
	importPrice, err := h.choosePrice(importPriceRole)
	if err != nil {
		return unit, err
	}
	if importPrice == nil {
		return h.flatUnit()
	}
	exportPrice, err := h.choosePrice(exportPriceRole)
	if err != nil {
		return unit, err
	}
	if !slices.ContainsFunc(h.channels, func(c channel) bool { return h.isMeter(c) && c.file == importPrice.file }) {
		h.meterMarks = h.options.Data.TimeMarks
		h.options.Data.TimeMarks = ""
		h.options.Files.DropTimeMarks()
	}
	unit, err = h.addPrice(*importPrice, "")
	if err == nil && exportPrice != nil {
		_, err = h.addPrice(*exportPrice, importPrice.priceUnit)
	}
	return unit, err
}

// flatUnit returns the unit of a flat tariff, unless a column of unknown use may be the price.
func (h *homeDraft) flatUnit() (battery.PriceUnit, error) {
	unknown := slices.DeleteFunc(withRole(h.channels, unknownRole), channel.isFlow)
	_, hasNone := h.options.Series[home.ImportSeries]
	if len(unknown) > 0 && !hasNone {
		return battery.PriceUnit{}, fmt.Errorf("%s reads as a site's meter, and no column as its price: name it with --series import_price=COLUMN, one of %s, or ask for a flat tariff with --series import_price=",
			h.channels[slices.IndexFunc(h.channels, h.isMeter)].label, phrase.FirstFew(labelsOf(unknown)))
	}
	unit, err := battery.ParsePriceUnit("--unit", cmp.Or(h.options.Unit, "EUR/kWh"))
	if err != nil {
		return unit, cli.WrongCall("%v", err)
	}
	return unit, nil
}

// choosePrice returns the channel with a role. Among several it picks by the label, and then by the portal's layout. It returns nil for none.
func (h *homeDraft) choosePrice(r role) (*channel, error) {
	prices := withRole(h.channels, r)
	if len(prices) == 0 {
		return nil, nil
	}
	for _, fits := range []func(channel) bool{
		func(channel) bool { return true },
		func(c channel) bool { return importLabel.MatchString(table.HeaderWords(c.label)) },
		func(c channel) bool {
			price, err := c.file.Price("")
			return err == nil && price.Portal != "" && price.Column == c.Column
		},
	} {
		fitting := slices.DeleteFunc(slices.Clone(prices), func(c channel) bool { return !fits(c) })
		if len(fitting) == 1 {
			return &fitting[0], nil
		}
	}
	return nil, fmt.Errorf("several columns may be the %s: name it with --column, one of %s", seriesOfRole[r], phrase.FirstFew(labelsOf(prices)))
}

// addPrice adds a price as known a day ahead, which a site's tariff is. A wholesale price is the base of the tariff.
func (h *homeDraft) addPrice(c channel, otherUnit string) (battery.PriceUnit, error) {
	name := seriesOfRole[c.role]
	price, err := c.file.Price(string(c.Column))
	if err != nil {
		return battery.PriceUnit{}, err
	}
	c.Unit = cmp.Or(h.options.SeriesUnits[name], h.options.Unit, price.Unit, otherUnit)
	if c.Unit == "" {
		return battery.PriceUnit{}, fmt.Errorf("these are a home's load and prices; name the unit of %q with --unit, such as EUR/kWh", c.label)
	}
	unit, err := battery.ParsePriceUnit("--unit", c.Unit)
	if err != nil {
		return unit, cli.WrongCall("%v", err)
	}
	c.Known = series.DayAhead
	c.PublishedAt = cmp.Or(price.PublishedAt, "13:00")
	c.PublishedUntil = price.PublishedUntil
	if price.Portal != "" && price.Known != series.DayAhead {
		h.options.Warn("%s's prices are known only afterwards, and the spec takes them as known a day ahead, so the backtest's saving is too high", price.Portal)
	}
	if c.role == importPriceRole && unit.PerMWh == 1 && !importLabel.MatchString(table.HeaderWords(c.label)) {
		name = battery.PriceSeries
	}
	h.series[name], err = h.options.Files.Declare(name, c.Series)
	h.used = append(h.used, c.label)
	h.options.Findings = append(h.options.Findings, name+" is "+c.label)
	return unit, err
}

func (h *homeDraft) write(draft *spec.Draft, unit battery.PriceUnit) {
	for _, name := range []string{home.LoadSeries, home.SolarSeries, home.SolarForecastSeries, hotWaterSeries, battery.PriceSeries, home.ImportSeries, home.ExportSeries} {
		s, found := h.series[name]
		if !found {
			continue
		}
		draft.Section("series", name)
		draft.Key("column", s.Column, "")
		draft.SeriesKeys(s)
		draft.Key("unit", s.Unit, "")
		draft.Key("known", s.Known, "")
		if s.PublishedAt != "" {
			draft.Key("published_at", s.PublishedAt, "when your supplier has tomorrow's prices")
			writePublishedUntil(draft, s)
		}
	}
	_, isWholesale := h.series[battery.PriceSeries]
	if isWholesale {
		h.options.Warn("the price is a wholesale one: put your tax and the grid's charges under [tariff.import]")
		draft.Section("tariff", "import")
		draft.Key("spot_factor", 1, "with tax, such as 1.19")
		draft.Key("fixed_per_kwh", 0, "the grid's charges and levies, in "+unit.Currency)
	}
	_, hasImport := h.series[home.ImportSeries]
	if !isWholesale && !hasImport {
		h.writeFlatTariff(draft, unit.Currency)
	}
	if _, found := h.series[home.ExportSeries]; !found {
		h.options.Warn("no column holds an export price, so exports earn nothing: set tariff.export.fixed_per_kwh to yours")
		draft.Section("tariff", "export")
		draft.Key("fixed_per_kwh", 0, "what an export earns, in "+unit.Currency)
	}
	draft.Section("grid")
	draft.Hint("import_limit_kw", 17, "")
	draft.Hint("export_limit_kw", 5, "")
	draft.Hint("charge_from_grid", false, "")
	draft.Hint("export_from_battery", false, "")
	writeBattery(draft, 10, unit, "where a backtest starts")
	h.writeAssets(draft)
}

// writeFlatTariff writes an example price, for a meter that comes without any.
func (h *homeDraft) writeFlatTariff(draft *spec.Draft, currency string) {
	examplePerKWh := 0.3
	if slices.Contains([]string{"p", "c", "ct"}, strings.ToLower(currency)) {
		examplePerKWh = 30
	}
	h.options.Warn("no column holds a price, so the spec has a flat one of %g %s/kWh: put yours under [tariff.import], or give your tariff's file with another --data", examplePerKWh, currency)
	draft.Section("tariff")
	draft.Key("currency", currency, "")
	draft.Section("tariff", "import")
	draft.Key("fixed_per_kwh", examplePerKWh, "an example: put in yours")
	draft.Hint("time_of_use", []any{
		map[string]any{"from": "07:00", "to": "22:00", "price_per_kwh": examplePerKWh / 3},
		map[string]any{"from": "22:00", "to": "07:00", "price_per_kwh": 0},
	}, "is added to it")
}
