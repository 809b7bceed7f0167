package train

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/edgerule/edgerule/internal/data/unit"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/train"
)

// Explain implements train.Explainer, with each price's range and each power's energy over a year.
func (Kind) Explain(job train.Job) (train.Explanation, error) {
	shared := job.Problem.Shared()
	var lines, columns []string
	for _, source := range shared.Sources() {
		s := shared.Series[source.Name]
		read, err := job.Files.Series(source.Name, s)
		if err != nil {
			return train.Explanation{}, err
		}
		first, last := span(read, shared.Zone())
		lines = append(lines, fmt.Sprintf("%s: %s, from %s to %s", source.Name, summarize(read.Points(), s), day(first), day(last.Add(-time.Second))))
		columns = append(columns, string(s.Column))
		for _, term := range slices.Concat(s.Add, s.Subtract) {
			columns = append(columns, string(term.Column))
		}
	}
	uses := func(file *table.Files) bool {
		return slices.ContainsFunc(columns, func(column string) bool { return job.Files.ReadsFrom(file, column) })
	}
	return train.Explanation{Lines: lines, Uses: uses}, nil
}

func summarize(points []series.Point, s spec.Series) string {
	const hoursOfYear = 365 * 24
	var sum, seconds float64
	least, most := points[0].Value, points[0].Value
	for _, p := range points {
		sum += p.Value * float64(p.End-p.Start)
		seconds += float64(p.End - p.Start)
		least = min(least, p.Value)
		most = max(most, p.Value)
	}
	mean, round := sum/seconds, train.Rounded
	if strings.Contains(s.Unit, "/") {
		return fmt.Sprintf("%s %s on average, between %s and %s", round(mean), s.Unit, round(least), round(most))
	}
	kW := unit.Power(s.Unit).Watts / 1000
	return fmt.Sprintf("%s kWh a year, at most %s kW", round(mean*kW*hoursOfYear), round(most*kW))
}
