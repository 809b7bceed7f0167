package inventory

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/rule/problem"
)

// decider orders whole packs within the spec's limits and the request's.
type decider struct {
	catalog *Catalog
	orderer Orderer
	live    *Live
	room    *Room
	// atMin and atMax name each item's own limits.
	atMin, atMax []string
}

func newDecider(c *Catalog, orderer Orderer) *decider {
	d := &decider{catalog: c, orderer: orderer, live: NewLive(c), room: c.NewRoom()}
	for _, name := range c.Names {
		d.atMin = append(d.atMin, name+".min_order")
		d.atMax = append(d.atMax, name+"."+MaxOrder)
	}
	return d
}

func (*decider) Lookback() time.Duration { return 0 }

func (d *decider) Decide(decision *problem.Decision, prediction []float64, request problem.Request) (err error) {
	c := d.catalog
	decision.Names, decision.Values = c.Names, slices.Grow(decision.Values[:0], len(c.Names))[:len(c.Names)]
	clear(decision.Measures)
	decision.Notes, err = d.live.Read(d.room, request.Context, decision.Notes[:0])
	if err != nil {
		return err
	}
	if slices.ContainsFunc(prediction, func(v float64) bool { return !(math.Abs(v) <= Largest) }) {
		decision.Notes = append(decision.Notes, "the prediction is not a usable number for some items: took their demand as 0")
	}
	if err := d.orderer.Order(decision.Values, prediction, d.room); err != nil {
		return err
	}
	binds := d.orderer.Pack(decision.Values, d.room)
	decision.Binding = d.binding(decision.Binding[:0], decision.Values, binds)
	return nil
}

func (d *decider) binding(names []string, orders []float64, binds []bool) []string {
	c, closed := d.catalog, false
	for i := range c.Limits {
		if binds[i] {
			names = append(names, c.Limits[i].Name)
		}
	}
	for j, order := range orders {
		switch {
		case d.live.Closed[j]:
			closed = true
		case order >= d.room.Max[j]*(1-1e-9):
			names = append(names, d.atMax[j])
		case order <= d.room.Min[j] && order > 0:
			names = append(names, d.atMin[j])
		}
	}
	if closed {
		names = append(names, c.Closed)
	}
	return names
}
