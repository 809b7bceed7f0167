package game

import (
	"io"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/cli"
	"github.com/edgerule/edgerule/internal/sample"
	"github.com/edgerule/edgerule/internal/workstation/game/markets"
)

// Samples implements workstation.Kind.
func (Kind) Samples() []sample.Generator {
	return []sample.Generator{
		{
			Name: "cournot", Summary: "Two firms' sales in two markets, at their equilibrium", DefaultRows: 100,
			Flags: func(flags *pflag.FlagSet) sample.Writer {
				game := markets.DefaultCournot
				flags.BoolVar(&game.Curved, "curved", false, "curve demand and costs, so that the game is not quadratic")
				return marketWriter(flags, func() markets.Market { return game.Market() }) //nolint:gocritic // game.Market would copy the game before its flag is parsed
			},
		},
		{
			Name: "price-rivals", Summary: "Two shops' prices, each set against the other's and its own cost", DefaultRows: 200,
			Flags: func(flags *pflag.FlagSet) sample.Writer { return marketWriter(flags, markets.DefaultRivals.Market) },
		},
		{
			Name: "storage-operators", Summary: "Daily trades of three storage operators who move the price", DefaultRows: 200,
			Flags: func(flags *pflag.FlagSet) sample.Writer { return marketWriter(flags, markets.StorageOperators) },
		},
	}
}

func marketWriter(flags *pflag.FlagSet, market func() markets.Market) sample.Writer {
	const mostNoise = 1e6
	noise := flags.Float64("noise", 0, "the standard deviation of the error in each observed action")
	whatIfs := flags.StringToString("what-if", nil, "write the true play under a `name=value` such as ACTION.fixed=0; can be repeated")
	return func(w io.Writer, rows int, seed uint64) error {
		if !(*noise >= 0 && *noise <= mostNoise) {
			return cli.WrongCall("--noise must be from 0 to %g", mostNoise)
		}
		return market().Write(w, rows, seed, markets.Options{Noise: *noise, WhatIfs: *whatIfs})
	}
}
