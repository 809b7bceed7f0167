package sample

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/edgerule/edgerule/internal/data/holiday"
)

// The size of the chain that examples/chain.toml describes, and the most days that are written.
const (
	MostShops    = 12
	MostProducts = 80
	MostDays     = 36_500
)

// category is how a kind of product sells.
type category struct {
	name string
	// Demand changes by these factors' logarithms at the weekend, with 10 °C more, and on a holiday's eve.
	weekend, warmth, eve float64
}

var categories = []category{
	{"bread", 0.15, -0.05, 0.35}, {"roll", 0.45, 0, 0.2}, {"pastry", 0.3, -0.1, 0.1}, {"cake", 0.6, -0.15, 0.5},
	{"sandwich", -0.5, 0.05, -0.2}, {"salad", -0.4, 0.35, -0.1}, {"drink", 0.1, 0.45, 0.1}, {"coffee", 0.1, -0.15, 0.2},
}

// weather is a day's, with spells that last.
type weather struct{ temperature, rain, spell float64 }

func (w *weather) next(day time.Time, random *rand.Rand) {
	w.spell = 0.75*w.spell + 2.5*random.NormFloat64()
	w.temperature = math.Round(10*(10-9*math.Cos(2*math.Pi*float64(day.YearDay()-15)/365)+w.spell)) / 10
	w.rain = 0
	if random.Float64() < 0.35 {
		w.rain = math.Round(50*random.ExpFloat64()) / 10
	}
}

// customers draws a count that varies a little more than a Poisson one.
func customers(mean float64, random *rand.Rand) float64 {
	return distuv.Poisson{Lambda: mean * math.Exp(0.12*random.NormFloat64()), Src: random}.Rand()
}

// shelf is one product in one shop.
type shelf struct {
	level, drift float64
	// usual is the manager's memory of its sales, by weekday.
	usual [7]float64
}

// WriteChain writes days of sales from 2024 on. A manager stocks each shelf from memory, so that some days sell out.
func WriteChain(w io.Writer, shops, products, days int, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 3))
	holidays, err := holiday.Of("DE")
	if err != nil {
		return err
	}
	shelves := make([]shelf, shops*products)
	for i := range shelves {
		size := 0.7 + 0.2*float64(i/products%4)
		popularity := 40 / (1 + 0.9*float64(i%products/len(categories)))
		shelves[i].level = size * popularity * math.Exp(0.25*random.NormFloat64())
		for weekday := range shelves[i].usual {
			shelves[i].usual[weekday] = 1.3 * shelves[i].level
		}
	}
	var sky weather
	offers := make([]int, products)
	lines := []byte("date,shop,product,temperature,rain,promotion,sold,sold_out\n")
	for d := range days {
		day := time.Date(2024, 1, 1+d, 0, 0, 0, 0, time.UTC)
		sky.next(day, random)
		for p := 0; day.Weekday() == time.Monday && p < products; p++ {
			offers[p] = random.IntN(16) / 15
		}
		date := day.Format(time.DateOnly)
		weekend := flag(day.Weekday()%6 == 0 || holidays.Has(day))
		eve := flag(holidays.Has(day.AddDate(0, 0, 1)))
		mood := 0.05*random.NormFloat64() - 0.03*min(sky.rain, 8)
		for i := range shelves {
			shop, p := i/products, i%products
			s := &shelves[i]
			kind := categories[p%len(categories)]
			offer := float64(offers[p])
			s.drift = 0.99*s.drift + 0.02*random.NormFloat64()
			commuters := 0.25 * float64(shop%3-1)
			demand := customers(s.level*math.Exp(s.drift+mood+weekend*(kind.weekend-commuters)+eve*kind.eve+kind.warmth*(sky.temperature-10)/10+0.5*offer), random)
			usual := &s.usual[day.Weekday()]
			stocked := math.Ceil((1.25**usual + 2*math.Sqrt(*usual) + 1) * (1 + 0.6*offer))
			sold := min(demand, stocked)
			*usual += 0.25 * (sold/(1+0.6*offer) - *usual)
			lines = fmt.Appendf(lines, "%s,shop%02d,%s%02d,%g,%g,%d,%g,%g\n", date, shop+1, kind.name, p/len(categories)+1, sky.temperature, sky.rain, offers[p], sold, flag(sold == stocked))
		}
		if _, err := w.Write(lines); err != nil {
			return err
		}
		lines = lines[:0]
	}
	return nil
}

func flag(on bool) float64 {
	if on {
		return 1
	}
	return 0
}
