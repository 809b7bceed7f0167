package train

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/kind/inventory/sales"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// contextRecipe returns the recipe for rows without dates.
func (s *study) contextRecipe(fields recipe.Fields) *recipe.Context {
	r := &recipe.Context{Fields: fields}
	for j := range s.Items() {
		mean, deviation := stat.PopMeanStdDev(s.SalesByItem(j, s.Len()), nil)
		r.Centers = append(r.Centers, significant(mean, 5))
		r.Scales = append(r.Scales, significant(max(deviation, 1e-6*mean, 1e-9), 3))
	}
	return r
}

// significant rounds to so many digits, since a recipe is stored as text.
func significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

// forecastRecipe returns the recipe for sales with dates.
func (s *study) forecastRecipe(fields recipe.Fields) *inventory.Forecast {
	f := inventory.NewForecast(s.Catalog)
	f.Fields = fields
	f.Groups = groupsOf(s.Catalog)
	f.Season = s.season()
	f.FieldSeasons = s.fieldSeasons(fields)
	f.KeyChanges = len(s.Catalog.Keys) > 1
	f.Settles = true
	f.ShutHolidays = s.shutHolidays()
	f.Means = make([]float32, s.Items())
	for j := range f.Means {
		sales := s.SalesByItem(j, s.entries)
		if len(sales) > 0 {
			f.Means[j] = float32(significant(stat.Mean(sales, nil), 3))
		}
	}
	return f
}

// groupsOf groups the items by each label that has a few values and, if the items are few, by name.
func groupsOf(c *inventory.Catalog) (groups []inventory.Group) {
	const mostFeatures = 64
	labels := map[string]bool{}
	for _, item := range c.Items {
		for label := range item.Labels {
			labels[label] = true
		}
	}
	features := 0
	var splits [][]int
	for _, label := range append(slices.Sorted(maps.Keys(labels)), "") {
		group := inventory.Group{Label: label}
		var split []int
		for j := 0; j < len(c.Items) && len(group.Values) <= sales.MostGroups; j++ {
			value := group.ValueOf(&c.Items[j])
			if !slices.Contains(group.Values, value) {
				group.Values = append(group.Values, value)
			}
			split = append(split, slices.Index(group.Values, value))
		}
		repeats := slices.ContainsFunc(splits, func(other []int) bool { return slices.Equal(other, split) })
		count := len(group.Values)
		if count > 1 && count <= sales.MostGroups && !repeats && features+count <= mostFeatures {
			groups = append(groups, group)
			splits = append(splits, split)
			features += count
		}
	}
	return groups
}

// season compares all items' sales in each of the last years' periods with their own means over the year
// around it, on the same weekday. It needs more than a year, since a season must come round to be told from a trend.
func (s *study) season() inventory.Season {
	const mostYears = 4
	calendar := s.Catalog.Calendar
	end := s.Number(s.entries-1) + 1
	first := max(s.Number(0), end-int(mostYears*calendar.PerYear()))
	if float64(end-first)*calendar.Days() < recipe.SeasonDays {
		return inventory.Season{}
	}
	step := 1
	if calendar.Daily() {
		step = 7
	}
	year := int(calendar.PerYear()) / step * step
	sold := make([]float64, end-first)
	usual := make([]float64, end-first)
	// Sums and counts run over every step-th period, so that the difference of two is a window's.
	sums := make([]float64, end-first+step)
	counts := make([]float64, end-first+step)
	for j := range s.Items() {
		for k := range sold {
			sums[k+step] = sums[k]
			counts[k+step] = counts[k]
			entry, hasRows := s.Entry(first + k)
			if hasRows && sales.IsKnown(s.Sales[entry*s.Items()+j]) && !s.SoldOut[entry*s.Items()+j] {
				sums[k+step] += s.Sales[entry*s.Items()+j]
				counts[k+step]++
			}
		}
		for k := range sold {
			if counts[k+step] == counts[k] {
				continue
			}
			from := k - year/2/step*step
			for from < 0 {
				from += step
			}
			for from+year >= len(sums) {
				from -= step
			}
			sold[k] += sums[k+step] - sums[k]
			usual[k] += (sums[from+year] - sums[from]) / (counts[from+year] - counts[from])
		}
	}
	season := inventory.Season{First: first, Percents: make([]int16, len(sold))}
	for k := range sold {
		if usual[k] > 0 && !s.isHoliday(first+k) {
			season.Percents[k] = int16(math.Round(100 * max(0.2, min(5, sold[k]/usual[k]))))
		}
	}
	return season
}

// shutHolidays says of each holiday with rows whether nothing sold on it. It is
// empty for a shop that often sells nothing, where such a day shows no closure.
func (s *study) shutHolidays() map[int]bool {
	shut := map[int]bool{}
	quiet := 0
	for entry := range s.entries {
		if !s.HasSales(entry) {
			continue
		}
		unsold := !slices.ContainsFunc(s.SalesOf(entry), func(sold float64) bool { return sold > 0 })
		if s.isHoliday(s.Number(entry)) {
			shut[s.Number(entry)] = unsold
		} else if unsold {
			quiet++
		}
	}
	if 20*quiet > s.entries {
		return nil
	}
	return shut
}

// isHoliday reports a day whose sales say nothing of the same date in other years.
func (s *study) isHoliday(number int) bool {
	return s.Catalog.Calendar.Daily() && s.holidays.Has(inventory.DateOf(number))
}

func isAboutGaps(note string) bool {
	return strings.HasPrefix(note, inventory.StaleSales) || strings.HasPrefix(note, inventory.NoSales) || strings.HasPrefix(note, inventory.ShutHoliday)
}
