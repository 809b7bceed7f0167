package simulate

import (
	"math"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/runtime/message"
)

// Market hands out each value of a history once, when it becomes known.
type Market struct {
	history *series.History
	names   []string
	// sent is the end of each series' last value so far.
	sent []int64
}

// NewMarket returns the market of the series that m reads, with their values from a time on.
func NewMarket(m *model.Model, history *series.History, from time.Time) *Market {
	market := &Market{history: history}
	for _, source := range m.Parts().Problem.Sources() {
		market.names, market.sent = append(market.names, source.Name), append(market.sent, from.Unix())
	}
	return market
}

// Due returns the values that have become known by now.
func (m *Market) Due(now time.Time) []message.Message {
	var parts []remote.Part
	for i, name := range m.names {
		points := m.history.AsOf(now).Points(name, m.sent[i], math.MaxInt64)
		if len(points) > 0 {
			parts = append(parts, remote.Part{Name: name, Points: points})
			m.sent[i] = points[len(points)-1].End
		}
	}
	return remote.Messages(parts...)
}
