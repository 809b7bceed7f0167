package sample

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/holiday"
)

// WriteRestaurant writes days from 2013-10-04 on, with the columns of the public data that examples/restaurant.toml is for.
func WriteRestaurant(w io.Writer, days int, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 4))
	holidays, err := holiday.Of("DE-BW")
	if err != nil {
		return err
	}
	byWeekday := [7]float64{0.7, 0.85, 0.9, 0.95, 0.95, 1.15, 1.55}
	var sky weather
	drift := 0.0
	line := []byte("date,weekday,month,year,is_holiday,is_closed,weekend,wind,clouds,rain,sunshine,temperature,calamari,fish,shrimp,chicken,koefte,lamb,steak\n")
	for d := range min(days, MostDays) {
		day := time.Date(2013, 10, 4+d, 0, 0, 0, 0, time.UTC)
		sky.next(day, random)
		drift = 0.98*drift + 0.015*random.NormFloat64()
		closed := day.Month() == time.December && day.Day() >= 24 && day.Day() <= 25
		clouds := min(8, 7*random.Float64()+sky.rain)
		line = fmt.Appendf(line, "%s,%g,%g,%g,%.1f,%.1f,%g,%.0f,%g", strings.ToUpper(day.Format("2006-01-02,Mon,Jan,2006")),
			flag(holidays.Has(day)), flag(closed), flag(day.Weekday()%6 == 0), 1+3*random.Float64(), clouds, sky.rain, 70*(8-clouds), sky.temperature)
		guests := byWeekday[day.Weekday()] * math.Exp(drift+0.12*random.NormFloat64()+0.3*flag(holidays.Has(day.AddDate(0, 0, 1)))-0.008*(sky.temperature-10))
		for _, usual := range []float64{4, 5, 10, 30, 22, 31, 22} {
			line = fmt.Appendf(line, ",%g", (1-flag(closed))*customers(usual*guests, random))
		}
		if _, err := w.Write(append(line, '\n')); err != nil {
			return err
		}
		line = line[:0]
	}
	return nil
}
