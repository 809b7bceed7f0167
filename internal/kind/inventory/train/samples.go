package train

import (
	"io"

	"github.com/spf13/pflag"

	inventorysample "github.com/edgerule/edgerule/internal/kind/inventory/sample"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/train"
)

// Samples implements train.Kind.
func (Kind) Samples() []train.Generator {
	return []train.Generator{
		{Name: "newsvendor", Summary: "The paper's newsvendor: features x1..x100 and the demand for item1..item10", DefaultRows: 1000, Flags: newsvendorFlags},
		{Name: "chain", Summary: "Daily sales of a chain of shops, in a long file; --rows counts days", DefaultRows: 730, Flags: chainFlags},
		{Name: "restaurant", Summary: "A restaurant's daily demand for seven ingredients, with the weather", DefaultRows: 765, Flags: func(*pflag.FlagSet) train.Writer { return inventorysample.WriteRestaurant }},
	}
}

func newsvendorFlags(flags *pflag.FlagSet) train.Writer {
	noise := flags.Float64("noise", 0.1, "the standard deviation of the demand's noise")
	nonlinear := flags.Bool("nonlinear", false, "use the paper's non-linear demand")
	items := flags.Int("items", 10, "how many items")
	weights := flags.Uint64("weights-seed", 0, "picks the features that move each item; files to train and to test on need the same")
	return func(w io.Writer, rows int, seed uint64) error {
		if !(*noise >= 0 && *noise <= 100) || *items < 1 || *items > 5000 {
			return cli.WrongCall("--noise must be from 0 to 100, and --items from 1 to 5000")
		}
		return inventorysample.NewNewsvendor(*items, *noise, *nonlinear, *weights).Write(w, rows, seed)
	}
}

func chainFlags(flags *pflag.FlagSet) train.Writer {
	shops := flags.Int("shops", inventorysample.MostShops, "how many shops")
	products := flags.Int("products", inventorysample.MostProducts, "how many products")
	return func(w io.Writer, days int, seed uint64) error {
		if *shops < 1 || *shops > inventorysample.MostShops || *products < 1 || *products > inventorysample.MostProducts || days > inventorysample.MostDays {
			return cli.WrongCall("--shops must be from 1 to %d, --products from 1 to %d, and --rows at most %d", inventorysample.MostShops, inventorysample.MostProducts, inventorysample.MostDays)
		}
		return inventorysample.WriteChain(w, *shops, *products, days, seed)
	}
}
