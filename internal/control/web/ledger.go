package web

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
)

const (
	// A slot stays open for openTime, in which its price may still arrive or be revised.
	openTime = 48 * time.Hour
	keptDays = 400
	// recordsPerRead keeps each of the log's transactions short, and its memory small.
	recordsPerRead = 128

	priceSeries = "price"
	monthLayout = "2006-01"
)

// ledger sums up a battery's log. It reads each decision once, and keeps the sums when the log is pruned.
// Its JSON is part of the state directory.
type ledger struct {
	// Through is the id of the last decision that is counted.
	Through uint64  `json:"through"`
	Open    []*slot `json:"open"`
	// Books has the slots that are no longer open, by currency.
	Books map[string]book `json:"books"`
}

// book holds sums by the local date and month.
type book struct {
	Days   map[string]money `json:"days"`
	Months map[string]money `json:"months"`
}

func newBook() book { return book{Days: map[string]money{}, Months: map[string]money{}} }

func (b book) add(s *slot, zone *time.Location) {
	day := s.Start.In(zone).Format(time.DateOnly)
	month := s.Start.In(zone).Format(monthLayout)
	b.Days[day] = b.Days[day].plus(*s.Money)
	b.Months[month] = b.Months[month].plus(*s.Money)
}

// readOn enters the log's next decisions, and reports whether there may be more.
// The log's last one waits, since the next decision adds its outcome.
func (l *ledger) readOn(log statedir.Live, at snapshot) (more bool, err error) {
	records, lastID, err := log.After(l.Through, recordsPerRead)
	if err != nil {
		return false, err
	}
	if 0 < lastID && lastID < l.Through {
		l.Through = lastID - 1 // a new log has begun, after a clock that was ahead
	}
	for i := 0; i+1 < len(records); i++ {
		l.enter(records[i], records[i+1].Time, at)
	}
	if err := l.price(log, at); err != nil {
		return false, err
	}
	l.closeOld(at)
	return len(records) == recordsPerRead, nil
}

func (l *ledger) enter(record protocol.Record, next time.Time, at snapshot) {
	l.Through = record.ID
	if record.Command == nil {
		return
	}
	until := record.Until
	if next.Before(until) && !next.Before(record.Time) {
		until = next
	}
	step := at.problem().Step()
	start := series.SlotStart(record.Time.In(at.zone()), step).UTC()
	if len(l.Open) == 0 || !l.Open[len(l.Open)-1].Start.Equal(start) {
		l.Open = append(l.Open, &slot{Start: start, End: start.Add(step)})
	}
	s := l.Open[len(l.Open)-1]
	s.End = series.Latest(s.End, until) // an earlier model's slots may have been longer
	s.add(record.Command, max(0, until.Sub(record.Time).Hours()))
}

// price values a market's open slots at the prices as last received. Behind a meter the log has the bills.
func (l *ledger) price(log statedir.Live, at snapshot) error {
	battery := at.nameplate()
	if battery.Metered {
		return nil
	}
	err := l.withPrices(log, priceSeries, func(s *slot, price float64) { s.trade(price, battery) })
	for name, product := range battery.Products {
		err = cmp.Or(err, l.withPrices(log, product.Series, func(s *slot, price float64) { s.payReserve(name, price*product.PerMWHour) }))
	}
	return err
}

// withPrices calls value for each open slot of a market in which a series has a price.
func (l *ledger) withPrices(log statedir.Live, name string, value func(s *slot, price float64)) error {
	var prices *series.Series
	var from, to time.Time
	for _, s := range l.Open {
		if s.Start.Before(from) || s.End.After(to) {
			from = s.Start
			to = s.End.Add(openTime)
			points, err := log.Points(name, from.Unix(), to.Unix())
			if err != nil {
				return err
			}
			prices = series.New(points)
		}
		price := meanOf(prices, s.Start, s.End)
		if price != nil && s.GridW == nil {
			value(s, *price)
		}
	}
	return nil
}

// meanOf returns nil where a series has no value.
func meanOf(values *series.Series, from, to time.Time) *float64 {
	mean, known := values.Mean(from.Unix(), to.Unix())
	if !known {
		return nil
	}
	return &mean
}

// closeOld moves slots to the books. It keeps the last, since the next decision may add to it.
func (l *ledger) closeOld(at snapshot) {
	if len(l.Open) == 0 {
		return
	}
	last := l.Open[len(l.Open)-1]
	l.Open = slices.DeleteFunc(l.Open, func(s *slot) bool {
		old := last.Start.Sub(s.Start).Abs() > openTime
		if old && s.Money != nil {
			l.bookOf(s.currency()).add(s, at.zone())
		}
		return old
	})
	for _, b := range l.Books {
		days := slices.Sorted(maps.Keys(b.Days))
		for _, day := range days[:max(0, len(days)-keptDays)] {
			delete(b.Days, day)
		}
	}
}

func (l *ledger) bookOf(currency string) book {
	if l.Books == nil {
		l.Books = map[string]book{}
	}
	if l.Books[currency].Days == nil {
		l.Books[currency] = newBook()
	}
	return l.Books[currency]
}

// totals returns the book of a currency with the open slots added.
func (l *ledger) totals(currency string, zone *time.Location) book {
	totals := newBook()
	maps.Copy(totals.Days, l.Books[currency].Days)
	maps.Copy(totals.Months, l.Books[currency].Months)
	for _, s := range l.Open {
		if s.Money != nil && s.currency() == currency {
			totals.add(s, zone)
		}
	}
	return totals
}
