package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

func initCommand() *cobra.Command {
	var (
		reading      readingFlags
		options      train.InitOptions
		paths        []string
		output       string
		named, units []string
	)
	starters := slices.DeleteFunc(train.KindNames(), func(name string) bool {
		_, ok := train.KindNamed(name).(train.Starter)
		return !ok
	})
	command := &cobra.Command{
		Use:   "init KIND --data FILE",
		Short: "Write a first spec for a data file",
		Long:  "Write a commented spec that trains on the files as it is. KIND is one of: " + strings.Join(starters, ", ") + ".",
		Example: `  edgerule init battery --data Elspotprices.csv --where PriceArea=DK1 -o battery.toml
  edgerule init battery --data meter.csv --data tariff.csv --timezone Europe/London
  edgerule init inventory --data till.csv --timezone Europe/Paris -o shop.toml
  edgerule init battery --data prices.xlsx --column spot --unit ct/kWh --timezone Europe/Vienna`,
		Args:      cobra.ExactArgs(1),
		ValidArgs: starters,
		RunE: func(c *cobra.Command, args []string) (err error) {
			kind := strings.ToLower(args[0])
			if !slices.Contains(starters, kind) {
				return cli.WrongCall("KIND must be one of %s, not %q", strings.Join(starters, ", "), args[0])
			}
			_, err = os.Lstat(output)
			if output != "" && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s exists; remove it or choose another name", output)
			}
			options.Data, err = reading.settings()
			if err != nil {
				return err
			}
			options.Series, err = assignments("series", named)
			if err != nil {
				return err
			}
			options.SeriesUnits, err = assignments("series-unit", units)
			if err != nil {
				return err
			}
			options.Warn = cli.Warner(c)
			options.Log = c.ErrOrStderr()
			text, err := train.FirstSpec(kind, train.KindNamed(kind), paths, options)
			if err != nil {
				return err
			}
			if output == "" {
				_, err = io.WriteString(c.OutOrStdout(), text)
				return err
			}
			return atomicfile.Write(output, []byte(text))
		},
	}
	flags := command.Flags()
	dataFlag(command, &paths)
	flags.StringVarP(&output, "output", "o", "", "the spec `file` to write (default: standard output)")
	flags.StringArrayVar(&options.Columns, "column", nil, "the `column` to decide on, such as the price or an item's demand; can be repeated")
	flags.StringVar(&options.Unit, "unit", "", "the price's `unit`, such as EUR/MWh or p/kWh, where the file does not give it")
	flags.BoolVar(&options.CountRows, "count-rows", false, "inventory: each row is one unit sold")
	flags.StringArrayVar(&named, "series", nil, "battery: a site's `name=column`, such as load=usage or solar=sensor.pv; can be repeated")
	flags.StringArrayVar(&units, "series-unit", nil, "battery: the `name=unit` of a site's series, such as load=Wh; can be repeated")
	reading.add(command)
	return command
}

// assignments reads a repeated flag of the form name=value.
func assignments(flag string, texts []string) (map[string]string, error) {
	values := map[string]string{}
	for _, text := range texts {
		name, value, found := strings.Cut(text, "=")
		if !found {
			return nil, cli.WrongCall("--%s %s: want a series' name, = and a value", flag, text)
		}
		values[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	return values, nil
}
