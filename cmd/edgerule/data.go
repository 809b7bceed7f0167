package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func dataCommand() *cobra.Command {
	var (
		reading       readingFlags
		column        spec.Series
		add, subtract []string
	)
	command := &cobra.Command{
		Use:   "data FILE...",
		Short: "Show how a data file is read",
		Long: `Show a file's columns, time zone, step, range, gaps and duplicates.
With --column, print that column as time,value, exactly as training reads it.`,
		Example: `  edgerule data prices.csv --timezone Europe/Berlin
  edgerule data Elspotprices.csv --where PriceArea=DK1 --column SpotPriceEUR
  edgerule data history.csv --column sensor.grid_energy --readings counter
  edgerule data p1.csv --column "Import T1 kWh" --add "Import T2 kWh" --readings counter`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(c *cobra.Command, paths []string) error {
			if column.Column == "" && (column.Readings != "" || column.StepMinutes != 0 || add != nil || subtract != nil) {
				return cli.WrongCall("--readings, --step-minutes, --add and --subtract need --column")
			}
			column.Add = parseTerms(add)
			column.Subtract = parseTerms(subtract)
			if err := column.ValidateReading(""); err != nil {
				return asFlagError(err)
			}
			data, err := reading.settings()
			if err != nil {
				return err
			}
			files, err := table.Open(paths, data)
			if err != nil {
				return err
			}
			defer warnAbout(c, files)
			if err := files.CheckFlagsApply(); err != nil {
				return err
			}
			if column.Column == "" {
				return files.Describe(c.OutOrStdout())
			}
			return files.WriteSeries(c.OutOrStdout(), column)
		},
	}
	flags := command.Flags()
	flags.StringVar((*string)(&column.Column), "column", "", "print this `column`, given by name or by number from 1")
	flags.StringVar(&column.Readings, "readings", "", "what a row of the column holds: mean, energy, instant or counter")
	flags.IntVar(&column.StepMinutes, "step-minutes", 0, "the slots that instant and counter readings are averaged into (default 15)")
	flags.StringArrayVar(&add, "add", nil, "add this `column`, or the rows with this column=value; can be repeated")
	flags.StringArrayVar(&subtract, "subtract", nil, "subtract this `column`, or the rows with this column=value; can be repeated")
	reading.add(command)
	return command
}

// parseTerms reads each text as a column, or as column=value for other rows of the series' own column.
func parseTerms(texts []string) []spec.Term {
	var terms []spec.Term
	for _, text := range texts {
		term := spec.Term{Column: spec.Column(text)}
		column, value, isCondition := strings.Cut(text, "=")
		if isCondition {
			term = spec.Term{Where: spec.Where{strings.TrimSpace(column): {strings.TrimSpace(value)}}}
		}
		terms = append(terms, term)
	}
	return terms
}

// readingFlags replace a spec's [data] section, in the commands that have no spec.
type readingFlags struct {
	data  spec.Data
	where []string
}

func (r *readingFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&r.data.Timezone, "timezone", "", "the `zone` of times without an offset, such as Europe/Berlin or UTC")
	flags.StringVar((*string)(&r.data.Time), "time", "", "the time `column`, where there are several")
	flags.StringArrayVar(&r.where, "where", nil, "keep the rows with this `column=value`; given twice for a column, those with either")
	flags.StringVar(&r.data.DateOrder, "date-order", "", "day-first or month-first, for dates such as 01/02/2024")
	flags.StringVar(&r.data.Decimal, "decimal", "", "point or comma, for numbers such as 1,234")
	flags.StringVar(&r.data.Encoding, "encoding", "", "the `encoding` of text files, such as windows-1252 (default UTF-8)")
	flags.StringVar(&r.data.Sheet, "sheet", "", "the sheet to read from a workbook, or a pattern for several")
	flags.StringVar(&r.data.Layout, "layout", "", "rows, dates-across or slots-across: where the times are")
	flags.StringVar(&r.data.Hour25, "hour-25", "", "last or repeated: which hour has the number 25 when the clocks go back")
	flags.StringVar(&r.data.TimeMarks, "time-marks", "", "start or end: which edge of its interval a time is")
}

func (r *readingFlags) settings() (spec.Data, error) {
	data := r.data
	for _, condition := range r.where {
		column, value, found := strings.Cut(condition, "=")
		column = strings.TrimSpace(column)
		if !found || column == "" {
			return data, cli.WrongCall("--where %s: want column=value, such as PriceArea=DK1", condition)
		}
		if data.Where == nil {
			data.Where = spec.Where{}
		}
		data.Where[column] = append(data.Where[column], strings.TrimSpace(value))
	}
	if err := cmp.Or(data.Validate(), table.CheckEncoding(data.Encoding)); err != nil {
		return data, asFlagError(err)
	}
	return data, nil
}

// asFlagError turns an error about a spec's key into one about the matching flag.
func asFlagError(err error) error {
	var invalid *spec.KeyError
	if !errors.As(err, &invalid) {
		return err
	}
	key := invalid.Key[strings.LastIndex(invalid.Key, ".")+1:]
	return cli.WrongCall("--%s %s", strings.ReplaceAll(key, "_", "-"), invalid.Cause)
}

func warnAbout(c *cobra.Command, files *table.Files) {
	for _, warning := range files.Warnings() {
		cli.Warner(c)("%s", warning)
	}
}
