package banded

// shapeNormal makes room in the normal equations for the products of the variables' columns.
func (p *Problem) shapeNormal(rows int) {
	p.normal.Reset(rows)
	for j := range p.variables {
		v := &p.variables[j]
		for _, row := range v.rows[:v.entries] {
			p.normal.Couple(int(row), int(v.rows[0]))
		}
	}
	p.normal.Allocate()
}

// addOuter adds the variable's column times its transpose and its weight.
func (p *Problem) addOuter(v *variable) {
	for i, value := range v.values[:v.entries] {
		weighted := value * v.weight
		for j := 0; j <= i; j++ {
			p.normal.Add(int(v.rows[i]), int(v.rows[j]), weighted*v.values[j])
		}
	}
}

// invertPivot adds a little to the diagonal, which keeps the multipliers
// finite where the rows leave a variable no room within its bounds.
func invertPivot(pivot, diagonal float64) float64 {
	const absolute, relative = 1e-13, 1e-15
	return 1 / (max(pivot, 0) + absolute + relative*diagonal)
}
