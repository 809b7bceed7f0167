package features

import (
	"math"

	"github.com/edgerule/edgerule/internal/data/series"
)

const (
	// A new forecast starts as if it had been right for priorDays, apart from priorError of the variance.
	priorDays, priorError = 1, 0.3
	// offsetPriorDays shrinks the correction for a time of day towards 0.
	offsetPriorDays = 1
)

// solarForecast is a forecast from outside, corrected and weighed by its record over the past loadDays.
// A cell is counted from the one that is being decided, 0, so the past is negative.
type solarForecast struct {
	perDay int
	// given covers the past days and the horizon, and measured the past days. Both are in W, with NaN for a gap.
	given, measured []float64

	// scale corrects the forecast's size. offsets correct its shape over the day, as shade or a wrong clock change it.
	scale   float64
	offsets []float64
	// weight is the share of the corrected forecast's difference from the usual power that came true.
	// unexplained is the share of the power's variance that is then left.
	weight, unexplained float64
}

func newSolarForecast(perDay, rows int) solarForecast {
	past := loadDays * perDay
	return solarForecast{perDay: perDay, given: make([]float64, past+rows), measured: make([]float64, past), offsets: make([]float64, perDay)}
}

// read takes edges from loadDays ago to the horizon's end. usualW is the site's usual power.
func (f *solarForecast) read(view series.View, recipe *NetLoad, edges []int64, usualW float64) {
	missing := view.Read(f.given, recipe.SolarForecast.Name, edges)
	if missing == len(f.given) {
		return
	}
	view.Read(f.measured, recipe.Solar.Name, edges)
	for i := range f.given {
		f.given[i] *= recipe.SolarForecast.Watts
	}
	for i := range f.measured {
		f.measured[i] *= recipe.Solar.Watts
	}
	f.fitScale(usualW)
	f.fitWeight()
}

// at returns the forecast as it was given, or NaN.
func (f *solarForecast) at(cell int) float64 { return f.given[len(f.measured)+cell] }

// corrected returns the forecast without its past errors of size and shape, or NaN.
func (f *solarForecast) corrected(cell int) float64 {
	return max(0, f.scale*f.at(cell)+f.offsets[(cell+len(f.measured))%f.perDay])
}

// fitScale shrinks the scale towards 1, by adding half a day's usual power to both sums.
func (f *solarForecast) fitScale(usualW float64) {
	measuredW := usualW * float64(f.perDay) / 2
	givenW := measuredW
	for i, value := range f.measured {
		if !math.IsNaN(value + f.given[i]) {
			measuredW += value
			givenW += max(0, f.given[i])
		}
	}
	f.scale = min(max(measuredW/givenW, 0.2), 3)
}

// fitWeight regresses the power on the forecast. Both are taken as differences from their means for
// that time of day and fortnight, so that a forecast earns nothing for knowing the time or the season.
func (f *solarForecast) fitWeight() {
	var all comoments
	for cell := range f.perDay {
		all.join(f.fortnight(cell))
		latest := f.fortnight(meanDays*f.perDay + cell)
		all.join(latest)
		f.offsets[cell] = (latest.sumY - latest.sumX) / (latest.count + offsetPriorDays)
	}
	f.weight = 1
	f.unexplained = priorError
	if all.yy <= 0 {
		return
	}
	prior := priorDays * all.yy * float64(f.perDay) / all.count
	// A forecast that never varies gets little weight from the prior.
	xx := max(all.xx, all.yy/4) + prior
	xy := all.xy + prior
	yy := all.yy + prior*(1+priorError)
	f.weight = min(max(xy/xx, 0), 1)
	f.unexplained = min(max(1-f.weight*(2*xy-f.weight*xx)/yy, 0), 1)
}

// fortnight pairs the scaled forecast, x, with the power, y, at one time of day on the meanDays from index first.
func (f *solarForecast) fortnight(first int) comoments {
	var m comoments
	for day := range meanDays {
		x := f.scale * f.given[first+day*f.perDay]
		y := f.measured[first+day*f.perDay]
		if !math.IsNaN(x + y) {
			m.join(comoments{count: 1, sumX: x, sumY: y, xx: x * x, xy: x * y, yy: y * y})
		}
	}
	if m.count > 0 {
		m.xx -= m.sumX * m.sumX / m.count
		m.xy -= m.sumX * m.sumY / m.count
		m.yy -= m.sumY * m.sumY / m.count
	}
	return m
}

// comoments holds the sums over pairs of x and y, and those of their products.
type comoments struct{ count, sumX, sumY, xx, xy, yy float64 }

func (m *comoments) join(other comoments) {
	m.count += other.count
	m.sumX += other.sumX
	m.sumY += other.sumY
	m.xx += other.xx
	m.xy += other.xy
	m.yy += other.yy
}
