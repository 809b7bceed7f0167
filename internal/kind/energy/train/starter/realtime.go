package starter

import (
	"regexp"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/energy/battery"
)

var (
	realTimeHeader = regexp.MustCompile(`\b(rt|rtm|rtd|real ?time|imbalance|dispatch)\b`)
	dayAheadHeader = regexp.MustCompile(`\b(da|dam|day ?ahead)\b`)
	quantityHeader = regexp.MustCompile(`\b(load|demand|wind|solar|generation|volume|congestion|loss)\b`)
)

// looksRealTime reports whether a price from no known portal is a real-time one: by its
// header, or by slots that are shorter than those of any day-ahead market.
func looksRealTime(files *table.Files, price table.Price) (bool, error) {
	if price.Portal != "" {
		return price.Known == series.Live, nil
	}
	header := table.HeaderWords(string(price.Column))
	if realTimeHeader.MatchString(header) || dayAheadHeader.MatchString(header) {
		return realTimeHeader.MatchString(header), nil
	}
	prices, err := files.Series("price", price.Series)
	if err != nil {
		return false, err
	}
	return battery.LatestStep(prices) < battery.FinestMarketMinutes, nil
}

// writeDayAhead declares the only column whose header names a day-ahead price, and returns it. It returns "" if there is none.
func writeDayAhead(draft *spec.Draft, files *table.Files, price table.Price) (string, error) {
	columns, err := files.SeriesColumns()
	var found []string
	for _, column := range columns {
		header := table.HeaderWords(column.Name)
		if column.Numbers > 0 && dayAheadHeader.MatchString(header) && !quantityHeader.MatchString(header) {
			found = append(found, column.Name)
		}
	}
	if err != nil || len(found) != 1 {
		return "", err
	}
	draft.Section("series", "day_ahead")
	draft.Key("column", found[0], "what the real-time price is expected to be")
	draft.Key("unit", price.Unit, "")
	draft.Key("known", series.DayAhead, "from its own day's midnight")
	draft.Hint("published_at", "13:00", "or from this time on the day before")
	return found[0], nil
}
