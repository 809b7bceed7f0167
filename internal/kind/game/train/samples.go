package train

import (
	"io"

	"github.com/spf13/pflag"

	gamesample "github.com/edgerule/edgerule/internal/kind/game/sample"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

// Samples implements train.Kind.
func (Kind) Samples() []train.Generator {
	return []train.Generator{
		{
			Name: "cournot", Summary: "Two firms' sales in two markets, at their equilibrium", DefaultRows: 100,
			Flags: func(flags *pflag.FlagSet) train.Writer {
				game := gamesample.DefaultCournot
				flags.BoolVar(&game.Curved, "curved", false, "curve demand and costs, so that the game is not quadratic")
				return marketWriter(flags, func() gamesample.Market { return game.Market() }) //nolint:gocritic // game.Market would copy the game before its flag is parsed
			},
		},
		{
			Name: "price-rivals", Summary: "Two shops' prices, each set against the other's and its own cost", DefaultRows: 200,
			Flags: func(flags *pflag.FlagSet) train.Writer { return marketWriter(flags, gamesample.DefaultRivals.Market) },
		},
		{
			Name: "storage-operators", Summary: "Daily trades of three storage operators who move the price", DefaultRows: 200,
			Flags: func(flags *pflag.FlagSet) train.Writer { return marketWriter(flags, gamesample.StorageOperators) },
		},
	}
}

func marketWriter(flags *pflag.FlagSet, market func() gamesample.Market) train.Writer {
	const mostNoise = 1e6
	noise := flags.Float64("noise", 0, "the standard deviation of the error in each observed action")
	whatIfs := flags.StringToString("what-if", nil, "write the true play under a `name=value` such as ACTION.fixed=0; can be repeated")
	return func(w io.Writer, rows int, seed uint64) error {
		if !(*noise >= 0 && *noise <= mostNoise) {
			return cli.WrongCall("--noise must be from 0 to %g", mostNoise)
		}
		return market().Write(w, rows, seed, gamesample.Options{Noise: *noise, WhatIfs: *whatIfs})
	}
}
