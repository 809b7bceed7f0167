package inventory

import (
	"math"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

// The names of the limits that a decision may list as binding, after the name of an item or a supplier.
const (
	MinOrder      = "min_order"
	MinOrderValue = "min_order_value"
)

// Decider orders whole packs within the spec's limits and the request's.
type Decider struct {
	catalog *Catalog
	orderer Orderer
	live    *Live
	bounds  *OrderBounds
	// Lines explains the last decision, by item.
	Lines []Line
}

// Line is what an item's order was based on.
type Line struct {
	Window
	// Demand is the demand expected from the delivery until the next one, and Stock what is expected
	// to be left at the delivery. A rule that orders up to a level counts both from the day of ordering.
	Demand, Stock float64
	Closed        bool
}

func newDecider(c *Catalog, orderer Orderer) *Decider {
	return &Decider{catalog: c, orderer: orderer, live: NewLive(c), bounds: c.NewBounds(), Lines: make([]Line, len(c.Items))}
}

// Lookback implements problem.Decoder. The recipe reads further back than the decider does.
func (*Decider) Lookback() time.Duration { return 0 }

// Decide implements problem.Decider.
func (d *Decider) Decide(decision *problem.Decision, prediction []float64, request problem.Request) (err error) {
	c := d.catalog
	decision.Names = c.Names
	decision.Values = slices.Grow(decision.Values[:0], len(c.Names))[:len(c.Names)]
	clear(decision.Measures)
	d.bounds.Placed, _ = c.OrderPeriod(request.Context, request.History) // a recipe that needs the date has checked it
	decision.Notes, err = d.live.Read(d.bounds, request.Context, decision.Notes[:0])
	if err != nil {
		return err
	}
	if slices.ContainsFunc(prediction, func(v float64) bool { return !(math.Abs(v) <= Largest) }) {
		decision.Notes = append(decision.Notes, "the prediction is not a usable number for some items: took their demand as 0")
	}
	d.project(decision, prediction, request.History)
	full := c.CountStock(d.bounds, nil)
	if full != nil {
		decision.Notes = append(decision.Notes, "the stock alone fills "+phrase.FirstFew(full)+": ordered only the minimum")
	}
	if err := d.orderer.Order(decision.Values, prediction, d.bounds); err != nil {
		return err
	}
	binds := d.orderer.Pack(decision.Values, d.bounds)
	decision.Binding = d.binding(decision.Binding[:0], decision.Values, binds)
	return nil
}

// project fills in the lines, and estimates the counts that are missing.
func (d *Decider) project(decision *problem.Decision, prediction []float64, history series.View) {
	c := d.catalog
	paths, simulates := d.orderer.(*pathOrderer)
	if simulates {
		decision.Raw = decision.Raw[:0] // every quantile of every period would swamp a controller's log
	}
	for j := range c.Items {
		line := &d.Lines[j]
		*line = Line{Window: c.Window(j, d.bounds.Placed), Closed: d.live.Closed[j]}
		if simulates {
			d.addOwnOrders(j, history)
			paths.simulate(line, j, prediction, d.bounds)
			decision.Raw = append(decision.Raw, line.Demand)
			continue
		}
		line.Demand = max(0, usable(prediction[j]))
		if math.IsNaN(d.bounds.OnHand[j]) {
			d.bounds.Stock[j] = max(d.bounds.Stock[j], line.Demand*float64(line.Arrival)/float64(line.Next))
		}
		line.Stock = d.bounds.Stock[j]
	}
}

// addOwnOrders takes the controller's own orders for item j's past deliveries, unless the request lists those.
// They tell how old the stock is.
func (d *Decider) addOwnOrders(j int, history series.View) {
	c := d.catalog
	item := &c.Items[j]
	deliveries := d.bounds.Deliveries[j]
	if item.ShelfLife == 0 || len(deliveries) > 0 && deliveries[0].Period < 0 {
		return
	}
	zone := history.Moment().Location()
	from := c.Calendar.Start(d.bounds.Placed-min(item.ShelfLife, longestSimulatedLife), zone)
	to := c.Calendar.Start(d.bounds.Placed, zone)
	for k, point := range history.Points(item.Series.Ordered, from.Unix(), to.Unix()) {
		period := c.Calendar.Number(time.Unix(point.Start, 0).In(zone))
		deliveries = slices.Insert(deliveries, k, Delivery{period - d.bounds.Placed, point.Value})
	}
	d.bounds.Deliveries[j] = deliveries
}

func (d *Decider) binding(names []string, orders []float64, binds Binds) []string {
	c := d.catalog
	for i := range c.Limits {
		if binds.Limits[i] {
			names = append(names, c.Limits[i].Name)
		}
	}
	for i := range c.Suppliers {
		if binds.MinValues[i] {
			names = append(names, c.Suppliers[i].Name+"."+MinOrderValue)
		}
	}
	for j, order := range orders {
		switch {
		case d.Lines[j].Closed || !d.Lines[j].Due:
		case order >= d.bounds.Max[j]*(1-1e-9):
			names = append(names, c.Names[j]+"."+MaxOrder)
		case order <= d.bounds.Min[j] && order > 0:
			names = append(names, c.Names[j]+"."+MinOrder)
		}
	}
	if slices.Contains(d.live.Closed, true) {
		names = append(names, c.Closed)
	}
	return names
}

// Remember implements problem.Rememberer. It keeps the orders of goods that perish, and the sell-outs that a
// count of 0 shows, so that later decisions can tell a low demand from an empty shelf.
func (d *Decider) Remember(decision *problem.Decision, history series.View, put func(name string, point series.Point)) {
	c := d.catalog
	if c.Period == "" {
		return // rows without dates have no history, and the first release's rules do not read these series
	}
	zone := history.Moment().Location()
	putAt := func(name string, period int, value float64) {
		start := c.Calendar.Start(d.bounds.Placed+period, zone)
		end := c.Calendar.Start(d.bounds.Placed+period+1, zone)
		put(name, series.Point{Start: start.Unix(), End: end.Unix(), Value: value})
	}
	var recent pastSales
	for j := range c.Items {
		item := &c.Items[j]
		line := d.Lines[j]
		if line.Due && (!item.CarriesOver || item.ShelfLife > 0) {
			putAt(item.Series.Ordered, line.Arrival, decision.Values[j])
		}
		if !item.CarriesOver || d.bounds.OnHand[j] != 0 {
			continue
		}
		if recent.sold == nil {
			recent = newPastSales(c, c.Horizon()+1)
			recent.moveTo(d.bounds.Placed, zone)
		}
		recent.read(j, history)
		for age := range recent.emptyShelfPeriods(line.Window) {
			putAt(item.Series.SoldOut, -1-age, 1)
		}
	}
}
