package inventory

import (
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
)

// LoggedDelivery returns the period that a logged request ordered for, given its time and its date field.
// Without that field, it takes a request in the second half of a period to come after that period's sales.
func (c *Catalog) LoggedDelivery(at time.Time, date string) int {
	day, err := series.ParseDate(date, at.Location())
	if err == nil {
		return c.Calendar.Number(day)
	}
	halfPeriod := time.Duration(c.Calendar.Days() * float64(12*time.Hour))
	return c.Calendar.Number(at.Add(halfPeriod)) + c.Lead
}
