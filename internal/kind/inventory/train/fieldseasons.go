package train

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/recipe"
)

// leastSeasonalShare is how much of a number's variance its yearly wave must explain.
const leastSeasonalShare = 0.3

// fieldSeasons returns the yearly wave of each number in the context that has one.
// Like the sales' season, it needs more than a year.
func (s *study) fieldSeasons(fields recipe.Fields) (seasons []inventory.FieldSeason) {
	calendar := s.Catalog.Calendar
	if len(fields.List) == 0 || float64(s.entries)*calendar.Days() < recipe.SeasonDays {
		return nil
	}
	angles := make([][]float64, len(fields.List))
	values := make([][]float64, len(fields.List))
	context := map[string]any{}
	for entry := range s.entries {
		s.asked.ReadContext(context, s.Number(entry))
		for i := range fields.List {
			value, known := medianFeature(&fields.List[i], context)
			if known {
				angles[i] = append(angles[i], calendar.YearAngle(s.Number(entry)))
				values[i] = append(values[i], value)
			}
		}
	}
	feature := 0
	for i, field := range fields.List {
		if float64(len(values[i]))*calendar.Days() >= recipe.SeasonDays {
			cos, sin := fitWave(angles[i], values[i])
			if (cos*cos+sin*sin)/2 >= leastSeasonalShare { // a feature's variance is 1
				seasons = append(seasons, inventory.FieldSeason{Feature: feature, Cos: float32(significant(cos, 3)), Sin: float32(significant(sin, 3))})
			}
		}
		feature += field.Width()
	}
	return seasons
}

// medianFeature returns the median of a number's feature over the items and shops that a context gives it for.
func medianFeature(field *recipe.Field, context map[string]any) (median float64, known bool) {
	if len(field.Categories) > 0 {
		return 0, false
	}
	var features []float64
	var feature [1]float32
	suffix := "." + field.Name
	for key, value := range context {
		if key != field.Name && !strings.HasSuffix(key, suffix) || recipe.IsBlank(value) {
			continue
		}
		_, _, err := field.Read(feature[:], value)
		if err == nil {
			features = append(features, float64(feature[0]))
		}
	}
	if features == nil {
		return 0, false
	}
	slices.Sort(features)
	return stat.Quantile(0.5, stat.Empirical, features, nil), true
}

// fitWave returns the factors of the cosine and the sine in a least-squares fit with a constant, or zeros if there is none.
func fitWave(angles, values []float64) (cos, sin float64) {
	design := mat.NewDense(len(angles), 3, nil)
	for k, angle := range angles {
		design.SetRow(k, []float64{math.Cos(angle), math.Sin(angle), 1})
	}
	var fit mat.VecDense
	if err := fit.SolveVec(design, mat.NewVecDense(len(values), values)); err != nil {
		return 0, 0
	}
	return fit.AtVec(0), fit.AtVec(1)
}
