// Package earnings is a battery's report: what its decisions earned, beside
// what others would have. The slots may come from a backtest or from a log.
package earnings

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/report"
)

// Run is one way of operating the battery. Its slices have a value for each slot.
type Run struct {
	// Name fits into a sentence, such as "yesterday's prices". About says what the run is, as a sentence.
	Name, About string
	// Cost is in the Statement's currency, and nil for none. Only each day's sum is shown.
	Cost []float64
	// PowerW is on the grid side, and positive discharges. SocPercent is at the
	// slot's end. Either is nil, or NaN in a slot, where it is not known.
	PowerW, SocPercent []float64
}

// Statement is what the page shows. Its slices have a value for each slot.
type Statement struct {
	Title, Subtitle string
	// Warnings head the page, and Notes follow the main table.
	Warnings, Notes []string

	Zone *time.Location
	// Starts and Ends bound the slots in Unix seconds, oldest first. There may be gaps.
	Starts, Ends        []int64
	Currency, PriceUnit string
	// ExpectedPrice is what the plan took the Price to be, and may be nil.
	Price, ExpectedPrice []float64
	// On a real-time market the rule charges at a price below ChargeBelow, and discharges at one above DischargeAbove. Each may be nil.
	DayAheadPrice, ChargeBelow, DischargeAbove []float64
	// RatingMW is the power of a battery on a market. Zero leaves the earnings for each MW and year out.
	RatingMW float64
	// Saves marks a site behind a meter. The page then speaks of savings, and Price is the import price.
	Saves       bool
	ExportPrice []float64
	// Site is nil on a market.
	Site *Site
	// CycleKWh is what a full discharge delivers. Zero leaves cycles out.
	CycleKWh float64

	// Rule is the run that is reported on. Projection may be nil.
	Rule       Run
	Projection *Projection
	// A run's earnings are Reference's cost less its own. Reference is an idle battery, or none.
	Reference Run
	Baselines []Run
	// Foresight is the best that was possible, and may be nil.
	Foresight *Run

	// Products split the rule's earnings, if it held reserve. ProductNotes say what is assumed of that.
	Products     []Product
	ProductNotes []string

	// Panels follow the price in the view of a day, and Sections end the page.
	Panels   []report.Panel
	Sections []report.Section
}

// reword replaces "earn" with "save" for a site behind a meter.
func (s Statement) reword(text string) string {
	if !s.Saves {
		return text
	}
	return strings.NewReplacer("Earned", "Saved", "earned", "saved", "Earnings", "Savings", "earnings", "savings").Replace(text)
}

// Page draws the statement.
func (s Statement) Page() (report.Page, error) {
	if len(s.Starts) == 0 {
		return report.Page{}, errors.New("there are no slots to report on")
	}
	if len(s.Products) > 0 {
		s.Panels = append(slices.Clip(s.Panels), reservePanel(s.Products))
	}
	t := newDailyTotals(s)
	sections := []report.Section{t.headline(), t.comparison(), t.byAsset(), t.oneDay(), t.calendar(), t.use()}
	if len(s.Products) > 0 {
		sections = slices.Insert(sections, 1, t.byProduct())
	}
	return report.Page{Title: s.Title, Subtitle: s.Subtitle, Sections: append(sections, s.Sections...)}, nil
}

// Write writes the statement as an HTML page.
func (s Statement) Write(w io.Writer) error {
	page, err := s.Page()
	if err != nil {
		return err
	}
	return page.Write(w)
}
