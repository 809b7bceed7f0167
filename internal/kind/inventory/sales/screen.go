package sales

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// ScreenedRows is the rows of the user's files without those that would spoil the rest.
type ScreenedRows struct {
	*table.Rows
	// unfinishedDay is the dayNumber of a last day that was left out because the export cut it short, or 0.
	unfinishedDay int
	// saleDays holds the sorted days that have sales, and is nil without dates.
	saleDays []int
}

// screening marks the rows to leave out, and tells the user of each kind.
type screening struct {
	rows *table.Rows
	// sold marks the rows that have sales, and leftOut those to drop.
	sold, leftOut []bool
	warn          func(string, ...any)
}

func screenRows(rows *table.Rows, p *inventory.Problem, warn func(string, ...any)) (ScreenedRows, error) {
	s := &screening{rows: rows, sold: make([]bool, rows.Len()), leftOut: make([]bool, rows.Len()), warn: warn}
	if err := s.findSales(p); err != nil {
		return ScreenedRows{}, err
	}
	for k := range p.Inventory.Keys {
		if err := s.screenKey(k, p); err != nil {
			return ScreenedRows{}, err
		}
	}
	screened := ScreenedRows{Rows: rows}
	if rows.Timed() {
		byDay := s.salesByDay()
		days := s.dropStrayDays(slices.Sorted(maps.Keys(byDay)), byDay)
		screened.unfinishedDay = s.dropUnfinishedDay(days, byDay)
		screened.saleDays = append([]int{}, days...)
	}
	if slices.Contains(s.leftOut, true) {
		screened.Rows = rows.Without(s.leftOut)
	}
	if screened.Len() == 0 {
		return screened, fmt.Errorf("%s: no row is about an item", rows.Place(0))
	}
	return screened, nil
}

func (s *screening) findSales(p *inventory.Problem) error {
	mark := func(sales []float64, err error) error {
		for row, sold := range sales {
			s.sold[row] = s.sold[row] || IsKnown(sold)
		}
		return err
	}
	if len(p.Inventory.Keys) > 0 {
		return mark(readQuantities(s.rows, &p.Inventory))
	}
	for _, name := range p.ItemNames() {
		if !slices.Contains(s.sold, false) {
			break
		}
		if !s.rows.Has(name) {
			continue // reading the sales says so, unless the item is new
		}
		if err := mark(s.rows.Numbers(name)); err != nil {
			return err
		}
	}
	return nil
}

var totalName = regexp.MustCompile(`^((grand|sub|day|daily)[ -]?)?totals?:?$|^(sum|summe|gesamt|gesamtsumme|tagessumme|zwischensumme|totaal|totale|all (items|products)):?$`)

// screenKey leaves out the sales whose key is empty, and those that are a total of others.
func (s *screening) screenKey(k int, p *inventory.Problem) error {
	key := p.Inventory.Keys[k]
	isTotal := map[string]bool{}
	listed := map[string]bool{}
	for _, name := range p.Inventory.Items {
		parts := strings.SplitN(name, inventory.Separator, len(p.Inventory.Keys))
		if k < len(parts) {
			listed[inventory.Fold(parts[k])] = true
		}
	}
	var blank, totals []int
	sales := 0
	firstTotal := ""
	err := s.rows.EachText(key, func(row int, text string) {
		if !s.sold[row] || s.leftOut[row] {
			return
		}
		sales++
		total, seen := isTotal[text]
		if !seen {
			total = totalName.MatchString(inventory.Fold(text)) && !listed[inventory.Fold(text)]
			isTotal[text] = total
		}
		if text == "" {
			blank = append(blank, row)
		} else if total {
			totals = append(totals, row)
			firstTotal = cmp.Or(firstTotal, text)
		}
	})
	if err != nil {
		return err
	}
	if 2*len(blank) > sales {
		return fmt.Errorf("%s: %s is empty, as in most rows, so it cannot be one of inventory.keys", s.rows.Place(blank[0]), key)
	}
	s.drop(blank, key+" is empty, so the sale is of no item")
	if totals != nil {
		s.drop(totals, fmt.Sprintf("%q is a sum of other rows, unless inventory.items lists it", firstTotal))
	}
	return nil
}

func (s *screening) drop(rows []int, why string) {
	if len(rows) == 0 {
		return
	}
	for _, row := range rows {
		s.leftOut[row] = true
	}
	s.warn("%s: %s: %s left out", s.rows.Place(rows[0]), why, phrase.Count(len(rows), "row is", "rows are"))
}

// salesByDay returns the user's own rows with sales, by their dayNumber.
func (s *screening) salesByDay() map[int][]int {
	byDay := map[int][]int{}
	for row := range s.rows.Own() {
		if s.sold[row] && !s.leftOut[row] {
			day := inventory.DayNumber(s.rows.Time(row))
			byDay[day] = append(byDay[day], row)
		}
	}
	return byDay
}

// dropStrayDays leaves out the few days at either end that lie far from the rest, as a mistyped year does. It returns the other days.
func (s *screening) dropStrayDays(days []int, byDay map[int][]int) []int {
	// A gap of nearDays is enough for a single row, in a file that has a sale on most days.
	const mostStrays, nearDays, farDays = 3, 60, 300
	if len(days) < fewestDays {
		return days
	}
	usualGap := medianGap(days)
	isStray := func(strays []int, gap int) bool {
		lone := len(strays) == 1 && len(byDay[strays[0]]) == 1 && usualGap == 1
		return gap > 10*usualGap && (gap > farDays || lone && gap > nearDays)
	}
	var strays []int
	for count := mostStrays; count > 0; count-- {
		cut := len(days) - count
		if isStray(days[cut:], days[cut]-days[cut-1]) {
			strays = append(strays, days[cut:]...)
			days = days[:cut]
			break
		}
	}
	for count := mostStrays; count > 0; count-- {
		if isStray(days[:count], days[count]-days[count-1]) {
			strays = append(strays, days[:count]...)
			days = days[count:]
			break
		}
	}
	for _, day := range strays {
		s.drop(byDay[day], fmt.Sprintf("the date %s is far from all the others, as a mistyped one is", inventory.DateOf(day).Format(time.DateOnly)))
	}
	return days
}

// medianGap returns the usual number of days from one of the sorted days to the next, and 1 for a single day.
func medianGap(days []int) int {
	if len(days) < 2 {
		return 1
	}
	gaps := make([]int, len(days)-1)
	for i := range gaps {
		gaps[i] = days[i+1] - days[i]
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2]
}

// dropUnfinishedDay leaves out a last day whose sales stop at an hour after which
// days like it still sold a fair share. It returns that day, or 0.
func (s *screening) dropUnfinishedDay(days []int, byDay map[int][]int) int {
	// Fewer than fewestLater sales can fail to come by chance.
	const leastShare, fewestLater = 0.1, 4
	if len(days) < 2 {
		return 0
	}
	last := days[len(days)-1]
	var end time.Duration
	for _, row := range byDay[last] {
		end = max(end, series.SinceMidnight(s.rows.Time(row)))
	}
	if end == 0 {
		return 0 // a day's totals
	}
	alike := daysLike(last, days[:len(days)-1])
	rows, later, ranLater := 0, 0, 0
	for _, day := range alike {
		before := later
		for _, row := range byDay[day] {
			if series.SinceMidnight(s.rows.Time(row)) > end {
				later++
			}
		}
		rows += len(byDay[day])
		if later > before {
			ranLater++
		}
	}
	if 4*ranLater < 3*len(alike) || float64(later) < leastShare*float64(rows) || later < fewestLater*len(alike) {
		return 0
	}
	s.drop(byDay[last], fmt.Sprintf("the sales of %s stop at %s, and such days usually sell %d %% later, so the day is unfinished",
		inventory.DateOf(last).Format(time.DateOnly), time.Time{}.Add(end).Format("15:04"), 100*later/rows))
	return last
}

// daysLike returns the latest of the earlier days that share a day's weekday and so its hours, or any if too few do.
func daysLike(day int, earlier []int) []int {
	const fewest, most = 2, 8
	alike := slices.DeleteFunc(slices.Clone(earlier), func(other int) bool { return (day-other)%7 != 0 })
	if len(alike) < fewest {
		alike = earlier
	}
	return alike[max(0, len(alike)-most):]
}
