package reserve

import (
	"math"
)

// mostBranchings bounds the time that a least size and a step take. Offers that are still between two sizes then get the lower.
const mostBranchings = 12

// allowed returns the sizes that a product allows next below and above a power. They are equal if it is one.
func (o *Offerer) allowed(product Product, powerW float64) (lowerW, upperW float64) {
	rounding := 2e-8 * o.ratingW
	stepW := product.stepW(o.battery)
	lowerW = stepW * math.Floor((powerW+rounding)/stepW)
	if lowerW < product.leastW(o.battery)-rounding {
		lowerW = 0
	}
	if powerW-lowerW <= rounding {
		return lowerW, lowerW
	}
	return lowerW, max(lowerW+stepW, product.leastW(o.battery))
}

// solveInSteps solves the program, and then settles the offers that lie between two allowed
// sizes, the furthest first. Each goes to the side on which the program does better.
func (o *Offerer) solveInSteps(offers []Offer, branchings int) error {
	p := &o.program
	if _, err := p.Solve(); err != nil {
		return err
	}
	for range branchings {
		furthest := -1
		distanceW := 1e-3 * o.ratingW // less is not worth a solve
		for i, size := range o.sizes {
			powerW := p.Value(size) * o.ratingW
			lowerW, _ := o.allowed(o.products[offers[i].Product], powerW)
			if powerW-lowerW > distanceW {
				furthest = i
				distanceW = powerW - lowerW
			}
		}
		if furthest < 0 {
			break
		}
		if err := o.branch(furthest, o.products[offers[furthest].Product]); err != nil {
			return err
		}
	}
	// A smaller offer always fits.
	for i, size := range o.sizes {
		offers[i].PowerW, _ = o.allowed(o.products[offers[i].Product], p.Value(size)*o.ratingW)
	}
	return nil
}

// branch bounds an offer from below or from above, and leaves the program solved.
func (o *Offerer) branch(offer int, product Product) error {
	// A size that does not fit gives way before any other limit, and so never displaces one.
	const wishPrice = 3
	p := &o.program
	size := o.sizes[offer]
	lowerW, upperW := o.allowed(product, p.Value(size)*o.ratingW)
	limits := p.Limits()
	p.AtLeast(size, upperW/o.ratingW, wishPrice)
	upperCost, err := p.Solve()
	reachedW, _ := o.allowed(product, p.Value(size)*o.ratingW)
	if err != nil || reachedW <= lowerW {
		upperCost = math.Inf(1)
	}
	p.KeepLimits(limits)
	p.AtMost(size, lowerW/o.ratingW, sizePrice)
	lowerCost, err := p.Solve()
	if err != nil || lowerCost <= upperCost {
		return err
	}
	p.KeepLimits(limits)
	p.AtLeast(size, upperW/o.ratingW, wishPrice)
	_, err = p.Solve()
	return err
}
