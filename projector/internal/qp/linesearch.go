package qp

// line is a step's effect on the variables: each moves to clamp(value − t·rate).
type line struct{ terms []term }

type term struct {
	enter, leave float64 // the variable is free for enter < t < leave
	weight       float64 // rate²
}

func (l *line) reset() { l.terms = l.terms[:0] }

func (l *line) add(value, rate, lower, upper float64) {
	if rate == 0 {
		return
	}
	a := (value - upper) / rate
	b := (value - lower) / rate
	if rate < 0 {
		a, b = b, a
	}
	if b > 0 && a < b {
		l.terms = append(l.terms, term{clamp(a, 0, b), b, rate * rate})
	}
}

// root returns the t in [0, limit] at which the dual function stops rising. Its
// slope starts at slope and falls by weight for each unit of t that a variable
// is free. Every round settles the terms that have no corner left in the
// bracket, so the search is linear on average.
func (l *line) root(slope, limit float64) float64 {
	low := 0.0
	high := limit
	terms := l.terms
	settled := 0.0 // the weight of settled terms that are free in the whole bracket
	for {
		kept := terms[:0]
		for _, e := range terms {
			switch {
			case e.leave <= low || e.enter >= high:
			case e.enter <= low && e.leave >= high:
				settled += e.weight
			default:
				kept = append(kept, e)
			}
		}
		terms = kept
		if len(terms) == 0 {
			if slope >= settled*(high-low) || settled == 0 {
				return high
			}
			return low + slope/settled
		}
		t := terms[len(terms)/2].cornerAfter(low)
		fall := settled * (t - low)
		for _, e := range terms {
			if e.enter < t {
				fall += e.weight * (clamp(e.leave, low, t) - clamp(e.enter, low, t))
			}
		}
		if fall < slope {
			low = t
			slope -= fall
		} else {
			high = t
		}
	}
}

func (e term) cornerAfter(t float64) float64 {
	if e.enter > t {
		return e.enter
	}
	return e.leave
}
