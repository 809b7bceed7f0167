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
	first := end % hoursPerDay * s.perHour
	if s.perHour == 4 && s.addQuarters(points, edges, first, spike) {
		return
	}
	clear(s.usual)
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

// addQuarters is a quick read of the usual week, with four prices in each hour. It reports false for any other.
func (s *splits) addQuarters(points []series.Point, edges []int64, first int, spike float64) bool {
	if len(points) != 4*hoursPerWeek {
		return false
	}
	limit := spike * spike
	for hour := range hoursPerDay {
		var sumA, sumB, sumC, sumD float64
		for at := hour; at < hoursPerWeek; at += hoursPerDay {
			p := (*[4]series.Point)(points[4*at:])
			from := edges[at]
			mean := (p[0].Value + p[1].Value + p[2].Value + p[3].Value) * 0.25
			a := p[0].Value - mean
			b := p[1].Value - mean
			c := p[2].Value - mean
			d := p[3].Value - mean
			aligned := p[0].Start == from && p[0].End == from+900 && p[3].End == edges[at+1]
			if !aligned || !(a*a+b*b+c*c+d*d < limit) {
				return false
			}
			sumA += a
			sumB += b
			sumC += c
			sumD += d
		}
		*(*[4]float64)(s.usual[(first+4*hour)%len(s.usual):]) = [4]float64{sumA, sumB, sumC, sumD}
	}
	return true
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
