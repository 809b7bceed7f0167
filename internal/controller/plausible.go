package controller

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/home"
	"github.com/edgerule/edgerule/internal/series"
	"github.com/edgerule/edgerule/internal/storage"
)

const (
	// absurdFactor times a series' usual size is a fault. Markets at their caps have reached about 450 times their usual price.
	absurdFactor = 1000
	// highestCapPerMWh is above every market's price cap in dollars or euros, and plausible however cheap the last weeks were.
	highestCapPerMWh = 25_000
	// The usual size is taken from up to sampleSize values, and from no fewer than minSample.
	sampleSize = 64
	minSample  = 12
)

func (r Range) holds(value float64) bool { return value >= r.Min && value <= r.Max }

func (r Range) refuse(value float64) error {
	return fmt.Errorf("%v is outside the plausible range of %.6g to %.6g, and was set aside", value, r.Min, r.Max)
}

// plausible returns the range of a series' values, judged by those that it holds and those that have just arrived.
func (h *history) plausible(name string, arrived []series.Point) Range {
	if configured, ok := h.ranges[name]; ok {
		return configured
	}
	switch strings.ToLower(h.problem.Shared().Series[name].Unit) {
	case "°c", "degc", "celsius":
		return Range{-100, 100}
	case "°f", "degf", "fahrenheit":
		return Range{-150, 212}
	}
	bound := largestValue
	if usual := max(usualSize(h.Series(name).Points()), usualSize(arrived)); usual > 0 {
		bound = min(bound, absurdFactor*usual)
	}
	if unit, err := storage.ParsePriceUnit(name, h.problem.Shared().Series[name].Unit); err == nil {
		bound = max(bound, highestCapPerMWh/unit.PerMWh)
	}
	if site := home.Of(h.problem); site != nil && site.Watts[name] > 0 {
		bound = max(bound, absurdPower*site.RatingW()/site.Watts[name]) // however dark the last weeks were
	}
	return Range{-bound, bound}
}

// check says why a value is set aside, or returns nil.
func (h *history) check(name string, value float64, plausible Range) error {
	_, configured := h.ranges[name]
	if site := home.Of(h.problem); site != nil && site.Watts[name] > 0 && !configured {
		if err := site.CheckPower(name, value); err != nil {
			return err
		}
	}
	if !plausible.holds(value) {
		return plausible.refuse(value)
	}
	return nil
}

// usualSize returns the size that nine in ten of the values other than 0 stay within, or 0 if there are too few.
func usualSize(points []series.Point) float64 {
	var sample [sampleSize]float64
	sizes := sample[:0]
	for i := range min(len(points), sampleSize) {
		// The golden ratio spreads the sample over the hours of the day as well.
		at := i
		if len(points) > sampleSize {
			_, share := math.Modf(float64(i) * math.Phi)
			at = int(share * float64(len(points)))
		}
		if size := math.Abs(points[at].Value); size > 0 {
			sizes = append(sizes, size)
		}
	}
	if len(sizes) < minSample {
		return 0
	}
	slices.Sort(sizes)
	return sizes[len(sizes)*9/10-1]
}
