package train

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/network"
	"github.com/edgerule/edgerule/internal/rule/recipe"
	"github.com/edgerule/edgerule/internal/train/contexts"
)

const (
	// mostJointItems is how many items with dates may each have weights of their own.
	mostJointItems = 24
	// maxFeatureValues bounds the memory of the training features, at 4 bytes each.
	maxFeatureValues = 500_000_000
)

// design is a recipe applied to every training entry.
type design struct {
	// suffix tells its candidates from those of another design.
	suffix   string
	recipe   recipe.Recipe
	shape    recipe.Shape
	features []float32
	// By entry and item: a prediction is center + scale·output.
	centers, scales []float64
}

func newDesign(r recipe.Recipe, asked *requests, entries int, tally *contexts.Tally) (*design, error) {
	d := &design{recipe: r, shape: r.Shape()}
	l := asked.ledger
	width := d.shape.Rows * d.shape.Inputs
	items := l.items()
	if err := d.shape.Validate(); err != nil {
		return nil, err
	}
	if entries > maxFeatureValues/width {
		return nil, fmt.Errorf("%d days of %d features each are past the limit of %d values: train on fewer days or columns", entries, width, maxFeatureValues)
	}
	d.features = make([]float32, entries*width)
	d.centers = make([]float64, entries*items)
	d.scales = make([]float64, entries*items)
	reader := r.NewReader()
	zeros := make([]float32, items)
	ones := slices.Repeat([]float32{1}, items)
	for entry := range entries {
		request := asked.request(l.number(entry))
		notes, err := reader.Read(d.features[entry*width:][:width], recipe.Input{History: request.History, Context: request.Context})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.place(l.number(entry)), err)
		}
		// Gaps in the sales have a warning of their own, and a day without sales is not learnt from.
		if l.hasSales(entry) {
			notes = slices.DeleteFunc(notes, func(note string) bool {
				return strings.HasPrefix(note, inventory.StaleSales) || strings.HasPrefix(note, inventory.NoSales)
			})
			tally.Add(notes, func() string { return l.place(l.number(entry)) })
		}
		centers := d.centers[entry*items:][:items]
		scales := d.scales[entry*items:][:items]
		reader.Restore(centers, zeros)
		reader.Restore(scales, ones)
		for j := range scales {
			scales[j] -= centers[j]
		}
	}
	return d, nil
}

func (d *design) items() int { return d.shape.Rows * d.shape.Outputs }

// restore overwrites dst with an entry's outputs in the items' own units, and returns it.
func (d *design) restore(dst, outputs []float64, entry int) []float64 {
	first := entry * len(dst)
	for j, output := range outputs {
		dst[j] = d.centers[first+j] + d.scales[first+j]*output
	}
	return dst
}

// predict writes a network's predictions for the entries into dst, by entry and item.
func (d *design) predict(dst []float64, n *network.Network, entries []int) {
	width := d.shape.Rows * d.shape.Inputs
	items := d.items()
	outputs := make([]float32, items)
	scratch := make([]float32, n.ScratchLen())
	for _, entry := range entries {
		n.Forward(outputs, d.features[entry*width:][:width], scratch)
		for j, output := range outputs {
			cell := entry*items + j
			dst[cell] = d.centers[cell] + d.scales[cell]*float64(output)
		}
	}
}

// salesByItem returns the known sales of item j in the first entries.
func (l *ledger) salesByItem(j, entries int) []float64 {
	var known []float64
	for entry := range entries {
		sold := l.sales[entry*l.items()+j]
		if isKnown(sold) {
			known = append(known, sold)
		}
	}
	return known
}

// contextRecipe returns the recipe for rows without dates.
func contextRecipe(l *ledger, fields recipe.Fields) *recipe.Context {
	r := &recipe.Context{Fields: fields}
	for j := range l.items() {
		mean, deviation := stat.PopMeanStdDev(l.salesByItem(j, l.len()), nil)
		r.Centers, r.Scales = append(r.Centers, short(mean, 5)), append(r.Scales, short(max(deviation, 1e-6*mean, 1e-9), 3))
	}
	return r
}

// short rounds to so many significant digits, since a recipe is stored as text.
func short(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

// demandRecipe returns the pooled recipe for the first entries of a ledger with dates.
func demandRecipe(l *ledger, fields recipe.Fields, caps []float32, entries int) inventory.Demand {
	c := l.catalog
	r := inventory.Demand{
		Fields: fields, Items: c.Names, Keys: len(c.Keys), Caps: caps, LeadDays: c.LeadDays, ReviewDays: c.ReviewDays,
		Holidays: c.Holidays, Seasons: l.number(entries-1)-l.number(0) >= recipe.SeasonDays, SoldOut: c.SoldOut != "",
		Pooled: true, Traits: traits(c), CarriesOver: make([]byte, len(c.Items)),
	}
	for j, item := range c.Items {
		r.Means = append(r.Means, float32(short(stat.Mean(l.salesByItem(j, entries), nil), 3)))
		r.Fractiles = append(r.Fractiles, byte(math.Round(100*item.Shortage/(item.Shortage+c.Overage(j)))))
		if item.CarriesOver {
			r.CarriesOver[j] = 1
		}
	}
	return r
}

// traits groups the items by each label that has a few values or, if the items are few, by name.
func traits(c *inventory.Catalog) (found []inventory.Trait) {
	const mostFeatures = 64
	labels := map[string]bool{}
	for _, item := range c.Items {
		for label := range item.Labels {
			labels[label] = true
		}
	}
	features := 0
	add := func(groupOf func(*inventory.Item) string) {
		trait := inventory.Trait{Groups: make([]byte, len(c.Items))}
		groups := map[string]byte{}
		for j := range c.Items {
			group := inventory.Fold(groupOf(&c.Items[j]))
			_, known := groups[group]
			if !known {
				if len(groups) == mostGroups {
					return
				}
				groups[group] = byte(len(groups))
			}
			trait.Groups[j] = groups[group]
		}
		repeats := slices.ContainsFunc(found, func(t inventory.Trait) bool { return slices.Equal(t.Groups, trait.Groups) })
		trait.Count = len(groups)
		if trait.Count > 1 && !repeats && features+trait.Count <= mostFeatures {
			found = append(found, trait)
			features = features + trait.Count
		}
	}
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		add(func(item *inventory.Item) string { return item.Labels[label] })
	}
	add(func(item *inventory.Item) string { return item.Name })
	return found
}
