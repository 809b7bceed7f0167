package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/unit"
	"github.com/edgerule/edgerule/internal/link/source"
	"github.com/edgerule/edgerule/internal/link/source/statistics"
	"github.com/edgerule/edgerule/internal/support/cli"
)

const (
	homeAssistant = "home-assistant"
	plainHeader   = "value"
	// maxFetchYears keeps a mistyped year from making hundreds of requests.
	maxFetchYears = 30
)

// archive is where a history comes from.
type archive interface {
	Zone() *time.Location
	History(ctx context.Context, from, to time.Time, note func(format string, args ...any)) (*source.Table, error)
}

type fetchFlags struct {
	source.Settings
	from, to, name      string
	latitude, longitude float64
	panels, entities    []string
}

func fetchCommand() *cobra.Command {
	var f fetchFlags
	sources := append(source.Services(), homeAssistant)
	command := &cobra.Command{
		Use:   "fetch SOURCE --from DATE --to DATE",
		Short: "Download prices, solar forecasts or a home's history",
		Long: `Print a source's history as CSV, for init and train: time,value in the source's own unit,
or a column for each series where it has several. Nothing is printed unless all of it came.

The sources are ` + strings.Join(sources, ", ") + ".",
		Example: `  edgerule fetch energy-charts --zone DE-LU --from 2025-01-01 --to 2026-01-01 > prices.csv
  edgerule fetch entsoe --zone BE --token-file entsoe.token --from 2025-01-01 --to 2026-01-01 --name price
  edgerule fetch open-meteo --latitude 52.5 --longitude 13.4 --panels 6,30,south --from 2025-01-01 --to 2026-01-01
  edgerule fetch home-assistant --url http://homeassistant.local:8123 --token-file ha.token --from 2025-01-01 --to 2026-01-01`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: sources,
		RunE: func(c *cobra.Command, args []string) error {
			f.Service = args[0]
			if err := spec.OneOf("the source", &f.Service, sources...); err != nil {
				return cli.WrongCall("%v", err)
			}
			return f.fetch(c)
		},
	}
	f.add(command.Flags())
	command.Flags().SortFlags = false
	cli.Require(command, "from", "to")
	return command
}

func (f *fetchFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.from, "from", "", "the first `date`, in the source's time zone")
	flags.StringVar(&f.to, "to", "", "the `date` at which the history stops, itself left out")
	flags.StringVar(&f.TokenFile, "token-file", "", "the `file` that holds the service's token")
	flags.StringVar(&f.URL, "url", "", "the scheme and host that replace the service's; for json, the whole `URL`")
	flags.StringVar(&f.Series, "series", "", "only this `series` of the source, such as entsoe's load_forecast")
	flags.StringVar(&f.name, "name", "", "head a single series with this `name` and its unit, such as price, in place of value")

	flags.StringVar(&f.Zone, "zone", "", "energy-charts, entsoe: the bidding `zone`, such as DE-LU or BE")
	flags.StringVar(&f.Tariff, "tariff", "", "octopus: the tariff's `code`, such as E-1R-AGILE-24-10-01-C")
	flags.StringVar(&f.Site, "site", "", "tibber, amber: the home's `id`, if the account has several")
	flags.StringArrayVar(&f.entities, "entity", nil, "home-assistant: this `sensor`, in place of the load and solar power; can be repeated")

	flags.Float64Var(&f.latitude, "latitude", 0, "open-meteo: `degrees` north")
	flags.Float64Var(&f.longitude, "longitude", 0, "open-meteo: `degrees` east")
	flags.StringArrayVar(&f.panels, "panels", nil, "open-meteo: a plane's `kWp,tilt,direction`, such as 6,30,south; can be repeated")
	flags.Float64Var(&f.InverterKW, "inverter-kw", 0, "open-meteo: the most `kW` that the inverter delivers")
	flags.IntVar(&f.DaysAhead, "days-ahead", 0, "open-meteo: how many `days` before its hour each forecast was made (default 1)")

	flags.StringVar(&f.Path, "path", "", "json: the `path` of the list in the reply")
	flags.StringVar(&f.StartKey, "start-key", "", "json: the `key` of an entry's time (default start)")
	flags.StringVar(&f.EndKey, "end-key", "", "json: the `key` of an entry's end (default end)")
	flags.StringVar(&f.ValueKey, "value-key", "", "json: the `key` of an entry's value (default value)")
	flags.StringVar(&f.Unit, "unit", "", "json: the values' `unit`, such as EUR/MWh")
	flags.Float64Var(&f.Scale, "scale", 0, "json: a `factor` for the values")
	flags.StringVar(&f.Timezone, "timezone", "", "json: the `zone` of its days, and of times without an offset")
	flags.StringVar(&f.TimeMarks, "time-marks", "", "json: start or end, the `edge` of its interval that a time is")
	flags.BoolVar(&f.OmitsRepeats, "omits-repeats", false, "json: a value holds until the next")
	flags.StringVar(&f.TokenHeader, "token-header", "", "json: the `header` for the token, if it is no bearer token")
	flags.IntVar(&f.DaysPerRequest, "days-per-request", 0, "json: the most `days` to ask for at once (default 31)")
}

func (f *fetchFlags) fetch(c *cobra.Command) error {
	if _, _, err := f.span(time.UTC); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(c.Context())
	defer cancel()
	archive, err := f.open(ctx, c.Flags())
	if err != nil {
		return asFetchFlagError(err)
	}
	from, to, err := f.span(archive.Zone())
	if err != nil {
		return err
	}
	table, err := archive.History(ctx, from, to, cli.Warner(c))
	if err != nil {
		return err
	}
	headers, err := f.headers(table)
	if err != nil {
		return err
	}
	if err := table.WriteCSV(c.OutOrStdout(), headers...); err != nil {
		return err
	}
	describeFetched(c, table, archive.Zone())
	_, perMWh := unit.Price(table.Columns[0].Unit)
	if headers[0] == plainHeader && perMWh != 0 {
		c.PrintErrf("Give init the flags --column value --unit %s, or fetch with --name price.\n", table.Columns[0].Unit)
	}
	return nil
}

// asFetchFlagError names --panels for a mistake in any of its planes.
func asFetchFlagError(err error) error {
	var invalid *spec.KeyError
	if errors.As(err, &invalid) {
		invalid.Key, _, _ = strings.Cut(invalid.Key, ".")
	}
	return asFlagError(err)
}

func (f *fetchFlags) span(zone *time.Location) (from, to time.Time, err error) {
	from, err = series.ParseDate(f.from, zone)
	if err != nil {
		return from, to, cli.WrongCall("--from: %v", err)
	}
	to, err = series.ParseDate(f.to, zone)
	switch {
	case err != nil:
		return from, to, cli.WrongCall("--to: %v", err)
	case !to.After(from):
		return from, to, cli.WrongCall("--to must be after --from, since its own day is left out")
	case to.After(from.AddDate(maxFetchYears, 0, 0)):
		return from, to, cli.WrongCall("--from and --to may be at most %d years apart", maxFetchYears)
	}
	return from, to, nil
}

func (f *fetchFlags) open(ctx context.Context, flags *pflag.FlagSet) (archive, error) {
	if f.Service == homeAssistant {
		var err error
		flags.Visit(func(flag *pflag.Flag) {
			if !slices.Contains([]string{"from", "to", "url", "token-file", "entity", "name"}, flag.Name) {
				err = cli.WrongCall("--%s is not for %s", flag.Name, homeAssistant)
			}
		})
		if err != nil {
			return nil, err
		}
		return statistics.Open(ctx, f.URL, f.TokenFile, f.entities)
	}
	if f.entities != nil {
		return nil, cli.WrongCall("--entity is only for %s", homeAssistant)
	}
	if flags.Changed("latitude") {
		f.Latitude = &f.latitude
	}
	if flags.Changed("longitude") {
		f.Longitude = &f.longitude
	}
	for _, text := range f.panels {
		plane, err := parsePanels(text)
		if err != nil {
			return nil, err
		}
		f.Panels = append(f.Panels, plane)
	}
	return source.Open(f.Settings)
}

func parsePanels(text string) (source.Panels, error) {
	wrong := cli.WrongCall("--panels %s: want kWp,tilt,direction, such as 6.5,30,south", text)
	parts := strings.Split(text, ",")
	if len(parts) != 3 {
		return source.Panels{}, wrong
	}
	kWp, kWpErr := strconv.ParseFloat(strings.TrimSpace(parts[0]), 64)
	tilt, tiltErr := strconv.ParseFloat(strings.TrimSpace(parts[1]), 64)
	if cmp.Or(kWpErr, tiltErr) != nil {
		return source.Panels{}, wrong
	}
	return source.Panels{KWp: kWp, Tilt: &tilt, Direction: parts[2]}, nil
}

func (f *fetchFlags) headers(table *source.Table) (headers []string, err error) {
	switch {
	case len(table.Columns) == 1 && f.name == "" && f.Service != homeAssistant:
		return []string{plainHeader}, nil
	case f.name != "" && len(table.Columns) > 1:
		return nil, cli.WrongCall("--name is for a single series, and this source has several: choose one with --series or --entity")
	}
	for _, column := range table.Columns {
		column.Name = cmp.Or(f.name, column.Name)
		headers = append(headers, column.Header())
	}
	return headers, nil
}

// describeFetched says on standard error what the table holds and lacks.
func describeFetched(c *cobra.Command, table *source.Table, zone *time.Location) {
	const layout = "2006-01-02 15:04 MST"
	for _, column := range table.Columns {
		if len(column.Points) == 0 {
			cli.Warner(c)("%s has no values", column.Name)
			continue
		}
		first := time.Unix(column.Points[0].Start, 0).In(zone)
		last := time.Unix(column.Points[len(column.Points)-1].End, 0).In(zone)
		c.PrintErrf("%s: %d values from %s up to %s\n", column.Header(), len(column.Points), first.Format(layout), last.Format(layout))
		missing := table.To.Sub(table.From)
		for _, p := range column.Points {
			missing -= time.Duration(p.End-p.Start) * time.Second
		}
		if missing > 0 {
			cli.Warner(c)("%s lacks %.2f of the %.0f hours that were asked for", column.Name, missing.Hours(), table.To.Sub(table.From).Hours())
		}
	}
	if table.Terms != "" {
		c.PrintErrln(strings.TrimSuffix(table.Terms, ".") + ".")
	}
}
