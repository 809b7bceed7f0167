package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/internal/train/size"
)

type sizeFlags struct {
	training   trainingFlags
	span       spanFlags
	data, vary []string
	hours      []float64
	prices     size.Prices
	report     string
	json       bool
}

func sizeCommand() *cobra.Command {
	var f sizeFlags
	command := &cobra.Command{
		Use:   "size SPEC --data FILE --vary KEY=A,B,C",
		Short: "Backtest a battery at several sizes, or over any other keys, and find its payback time",
		Long:  "Backtest a battery's spec for every combination of the varied keys, on all cores.\nEach gives what train and evaluate give with those keys.",
		Example: `  edgerule size examples/home-battery.toml --data home.csv --vary battery.capacity_kwh=5,10,15 --price-per-kwh 400
  edgerule size battery.toml --data market.csv --vary battery.capacity_kwh=1000,2000 --hours 1,2,4 --report size.html`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error { return f.size(c, args[0]) },
	}
	flags := command.Flags()
	dataFlag(command, &f.data)
	flags.StringArrayVar(&f.vary, "vary", nil, "try each value of `key=a,b,c`; key,key=a,b,c moves two keys together; can be repeated")
	flags.Float64SliceVar(&f.hours, "hours", nil, "make the power follow the capacity: the capacity over each of these `hours`, such as 2 or 1,2,4")
	flags.Float64Var(&f.prices.PerKWh, "price-per-kwh", 0, "what a kWh of capacity costs to buy, in the spec's `currency`")
	flags.Float64Var(&f.prices.PerKW, "price-per-kw", 0, "what a kW of power costs to buy, in the spec's `currency`")
	flags.Float64Var(&f.prices.Fixed, "price-fixed", 0, "what any size costs besides, such as its installation, in the spec's `currency`")
	flags.Float64Var(&f.prices.LifeYears, "life-years", 10, "the `years` over which the best size is chosen")
	flags.BoolVar(&f.json, "json", false, "print JSON instead of a table")
	flags.StringVar(&f.report, "report", "", "write a self-contained HTML page to this `file`")
	flags.Lookup("hours").DefValue = ""
	f.span.add(command)
	f.training.add(command)
	cli.Require(command, "data")
	command.MarkFlagsOneRequired("vary", "hours")
	return command
}

func (f sizeFlags) size(c *cobra.Command, specPath string) error {
	grid, err := f.grid(specPath)
	if err != nil {
		return err
	}
	set, err := f.training.assignments(c)
	if err != nil {
		return err
	}
	if f.report != "" {
		if err := checkOutput(f.report, append([]string{specPath}, f.data...)); err != nil {
			return err
		}
	}
	bar := newProgress(c.ErrOrStderr())
	result, err := size.Run(c.Context(), grid, train.Options{Set: set, Device: f.training.device, Log: bar, Progress: bar.advance})
	bar.finish()
	if err != nil {
		return err
	}
	if f.report != "" {
		if err := atomicfile.WriteFrom(f.report, result.WriteReport); err != nil {
			return err
		}
	}
	if f.json {
		return cli.WriteJSON(c.OutOrStdout(), result)
	}
	return result.WriteTable(c.OutOrStdout())
}

func (f sizeFlags) grid(specPath string) (size.Grid, error) {
	const mostPrice, mostYears = 1e12, 100
	grid := size.Grid{SpecPath: specPath, DataPaths: f.data, Prices: f.prices, Span: f.span.in}
	for flag, price := range map[string]float64{"price-per-kwh": f.prices.PerKWh, "price-per-kw": f.prices.PerKW, "price-fixed": f.prices.Fixed} {
		if math.IsNaN(price) || price < 0 || price > mostPrice {
			return grid, cli.WrongCall("--%s must be from 0 to %v, not %v", flag, mostPrice, price)
		}
	}
	if !(f.prices.LifeYears > 0 && f.prices.LifeYears <= mostYears) {
		return grid, cli.WrongCall("--life-years must be above 0 and at most %d, not %v", mostYears, f.prices.LifeYears)
	}
	axes, err := size.ParseAxes(f.vary, f.hours)
	if err != nil {
		return grid, cli.WrongCall("%v", err)
	}
	grid.Axes = axes
	return grid, nil
}
