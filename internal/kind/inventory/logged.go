package inventory

import (
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

var topicUnsafe = strings.NewReplacer("%2F", "/", "%2B", "+", "%23", "#")

// ItemOfSeries is the inverse of SalesSeries. It returns false for a series of SoldOutSeries.
func ItemOfSeries(name string) (item string, ok bool) {
	return topicUnsafe.Replace(name), !strings.HasSuffix(name, SoldOutSeries(""))
}

// LoggedDelivery returns the day that a logged request ordered for, given its time and its DateField.
// Without that field, it takes a request after noon to come after that day's sales.
func LoggedDelivery(at time.Time, date string, leadDays int) time.Time {
	if day, err := series.ParseDate(date, at.Location()); err == nil {
		return series.Midnight(day, 0)
	}
	return series.Midnight(at, leadDays+at.Hour()/12)
}
