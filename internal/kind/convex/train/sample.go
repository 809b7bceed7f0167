package train

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"github.com/spf13/pflag"

	"github.com/edgerule/edgerule/internal/train"
)

// Samples implements train.Kind.
func (Kind) Samples() []train.Generator {
	return []train.Generator{{
		Name: "portfolio", Summary: "Weekly returns of four assets, with signals and a risk cap, for examples/portfolio.toml", DefaultRows: 1560,
		Flags: func(*pflag.FlagSet) train.Writer { return writePortfolio },
	}}
}

// writePortfolio makes returns in percent a week. Their noise has the covariance
// of examples/portfolio.toml, and the signals tell far more than a real market's.
func writePortfolio(w io.Writer, rows int, seed uint64) error {
	const mostRows = 400_000 // the last week that a date of four digits reaches
	if rows > mostRows {
		return fmt.Errorf("the portfolio sample has at most %d rows", mostRows)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	normal := random.NormFloat64
	var growth, inflation, stress float64
	_, err := fmt.Fprintln(w, "week,growth,inflation,stress,risk_cap,stocks_return,property_return,bonds_return,gold_return")
	for row := 0; row < rows && err == nil; row++ {
		growth = 0.9*growth + 0.44*normal()
		inflation = 0.9*inflation + 0.44*normal()
		stress = 0.8*stress + 0.6*normal()
		riskCap := math.Round(10*max(0.5, min(1.6, 1.1-0.25*stress))) / 10
		market := normal()
		rates := normal()
		fear := max(0, stress-0.5)
		_, err = fmt.Fprintf(w, "%s,%.3f,%.3f,%.3f,%.1f,%.3f,%.3f,%.3f,%.3f\n",
			time.Date(1995, 1, 2+7*row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), growth, inflation, stress, riskCap,
			0.35+0.6*growth-0.9*fear+2*market+normal(),
			0.2+0.3*growth+0.3*inflation-0.4*fear+market+0.4*rates+1.2*normal(),
			0.08-0.25*inflation-0.1*growth+0.8*rates-0.1*market,
			-0.05+0.4*inflation+0.7*fear+0.3*rates+1.8*normal())
	}
	return err
}
