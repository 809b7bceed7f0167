package qp

// shapeMatrix makes room for the products of each row's terms.
func (p *Program) shapeMatrix() {
	p.matrix.Reset(len(p.costs))
	for _, rows := range [][]row{p.limits, p.squares} {
		for _, r := range rows {
			lowest := len(p.costs)
			for _, t := range p.terms[r.from:r.to] {
				lowest = min(lowest, t.variable)
			}
			for _, t := range p.terms[r.from:r.to] {
				p.matrix.Couple(t.variable, lowest)
			}
		}
	}
	p.matrix.Allocate()
}

// addOuter adds weight·a·aᵀ to the matrix.
func (p *Program) addOuter(a []term, weight float64) {
	for k, s := range a {
		for _, t := range a[:k+1] {
			p.matrix.Add(max(s.variable, t.variable), min(s.variable, t.variable), weight*s.factor*t.factor)
		}
	}
}

// invertPivot leaves a variable where it is once its pivot has vanished.
func invertPivot(pivot, diagonal float64) float64 {
	const lostToRounding = 1e-15
	if pivot > lostToRounding*diagonal {
		return 1 / pivot
	}
	return 0
}
