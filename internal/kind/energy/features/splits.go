package features

import "github.com/edgerule/edgerule/internal/data/series"

// splits is how far each slot of a day lay from its hour's mean price in the past week.
type splits struct {
	perHour int
	// usual has the sum over 7 days for each slot of a day.
	usual []float64
	// edges, prices and slots are those of an hour that has to be resampled.
	edges  []int64
	prices []float64
	slots  []series.Point
}

func newSplits(perHour int) splits {
	return splits{
		perHour: perHour,
		usual:   make([]float64, hoursPerDay*perHour),
		edges:   make([]int64, perHour+1),
		prices:  make([]float64, perHour),
		slots:   make([]series.Point, perHour),
	}
}

func (s *splits) read(view series.View, market *MarketReader) {
	if s.perHour == 1 {
		return
	}
	end := origin + min(market.price.due, 0)
	points := view.Points(market.market.Price, market.edges[end-hoursPerWeek], market.edges[end])
	seconds := int64(3600 / s.perHour)
	spike := 5 * market.Scale
	share := 1 / float64(s.perHour)
	edges := market.edges[end-hoursPerWeek : end+1]
	clear(s.usual)
	first := end % hoursPerDay * s.perHour
	for at, to := range edges[1:] {
		from := edges[at]
		usual := s.usual[first:][:s.perHour]
		first += s.perHour
		if first == len(s.usual) {
			first = 0
		}
		for len(points) > 0 && points[0].End <= from {
			points = points[1:]
		}
		if len(points) == 0 || points[0].End >= to {
			continue // one price for the hour, or none
		}
		var slots []series.Point
		if len(points) >= len(usual) && points[0].Start == from && points[0].End == from+seconds && points[len(usual)-1].End == to {
			slots = points[:len(usual)]
			points = points[len(usual):]
		} else {
			slots = s.resample(points, from, to)[:len(usual)]
		}
		total := 0.0
		for slot := range slots {
			total += slots[slot].Value
		}
		for slot := range slots {
			split := slots[slot].Value - total*share
			if split*split < spike*spike { // neither a gap nor a spike
				usual[slot] += split
			}
		}
	}
}

// resample returns the price in each slot of the hour from from up to to.
func (s *splits) resample(points []series.Point, from, to int64) []series.Point {
	for slot := range s.edges {
		s.edges[slot] = min(from+int64(slot*3600/s.perHour), to)
	}
	series.Resample(s.prices, points, s.edges)
	for slot, price := range s.prices {
		s.slots[slot].Value = price
	}
	return s.slots
}

// spread writes a price for each slot from one for each hour.
func (s *splits) spread(slots, hourly []float64) {
	if s.perHour == 1 {
		copy(slots, hourly)
		return
	}
	for hour, price := range hourly {
		for slot, split := range s.usual[hour%hoursPerDay*s.perHour:][:s.perHour] {
			slots[hour*s.perHour+slot] = price + split*(1./7)
		}
	}
}
