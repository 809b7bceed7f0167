package banded

// skyline is a symmetric matrix that keeps each row from its first entry up to the diagonal.
// Its L·D·Lᵀ factors fit in the same places.
type skyline struct {
	// The entry in row i and column j is values[origin[i]+j], for j from first[i] up to i.
	first, origin []int
	values        []float64
	// overPivot is the inverse of D.
	overPivot []float64
}

// shape makes room for the products of the variables' columns.
func (s *skyline) shape(rows int, variables []variable) {
	s.first = zeros(s.first, rows)
	s.origin = zeros(s.origin, rows)
	s.overPivot = zeros(s.overPivot, rows)
	for i := range s.first {
		s.first[i] = i
	}
	for j := range variables {
		v := &variables[j]
		for _, row := range v.rows[:v.entries] {
			s.first[row] = min(s.first[row], int(v.rows[0]))
		}
	}
	size := 0
	for i, first := range s.first {
		s.origin[i] = size - first
		size += i - first + 1
	}
	s.values = zeros(s.values, size)
}

// addOuter adds the variable's column times its transpose and its weight.
func (s *skyline) addOuter(v *variable) {
	for i, value := range v.values[:v.entries] {
		origin := s.origin[v.rows[i]]
		weighted := value * v.weight
		for j := 0; j <= i; j++ {
			s.values[origin+int(v.rows[j])] += weighted * v.values[j]
		}
	}
}

// factor replaces the matrix by L. It adds a little to the diagonal, which keeps
// the multipliers finite where the rows leave a variable no room within its bounds.
func (s *skyline) factor() {
	const absolute, relative = 1e-13, 1e-15
	values := s.values
	for i, first := range s.first {
		origin := s.origin[i]
		// The row first holds L·D.
		for j := first + 1; j < i; j++ {
			other := s.origin[j]
			sum := values[origin+j]
			for k := max(first, s.first[j]); k < j; k++ {
				sum -= values[origin+k] * values[other+k]
			}
			values[origin+j] = sum
		}
		diagonal := values[origin+i]
		pivot := diagonal
		for j := first; j < i; j++ {
			scaled := values[origin+j] * s.overPivot[j]
			pivot -= scaled * values[origin+j]
			values[origin+j] = scaled
		}
		s.overPivot[i] = 1 / (max(pivot, 0) + absolute + relative*diagonal)
	}
}

// solve replaces x by the factored matrix's inverse times x.
func (s *skyline) solve(x []float64) {
	values := s.values
	for i, first := range s.first {
		origin := s.origin[i]
		sum := x[i]
		for j := first; j < i; j++ {
			sum -= values[origin+j] * x[j]
		}
		x[i] = sum
	}
	for i, overPivot := range s.overPivot {
		x[i] *= overPivot
	}
	for i := len(x) - 1; i > 0; i-- {
		origin := s.origin[i]
		solved := x[i]
		for j := s.first[i]; j < i; j++ {
			x[j] -= values[origin+j] * solved
		}
	}
}
