package kernel

import (
	"math/rand/v2"
	"testing"
)

// checkProduct picks the layout of a, the kind of start and the gaps at random.
func checkProduct(t *testing.T, l *level, random *rand.Rand, rows, cols, depth int) {
	got := newGuarded(random, rows, cols, random.IntN(3))
	b := newGuarded(random, depth, cols, random.IntN(3))
	stored := newGuarded(random, rows, depth, random.IntN(3))
	a := factor{stored.Data, stored.Stride, 1}
	if random.IntN(2) == 0 {
		stored = newGuarded(random, depth, rows, random.IntN(3))
		a = factor{stored.Data, 1, stored.Stride}
	}
	kind, other := random.IntN(4), newGuarded(random, rows, cols, 5)
	start := []Matrix{{}, got.Matrix, other.Matrix, {Data: other.Data, Rows: rows, Cols: cols}}[kind]
	want := got.clone()
	for i := range rows {
		for j := range cols {
			var sum float64
			if start.Data != nil {
				sum = float64(start.Row(i)[j])
			}
			for k := range depth {
				sum += float64(a.data[i*a.rowStride+k*a.colStride]) * float64(b.Data[k*b.Stride+j])
			}
			want.Row(i)[j] = float32(sum)
		}
	}
	l.product(&got.Matrix, &start, a, &b.Matrix, b.Data[:b.Rows%2*b.Cols])
	got.mustMatch(t, want, 1e-6+1e-7*float64(depth), "depth", depth, "start", kind)
}

func TestProduct(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *level, random *rand.Rand) {
		// Every tile with every mask, and more than one strip of the widest.
		for rows := 1; rows <= 7; rows++ {
			for cols := 1; cols <= 131; cols++ {
				checkProduct(t, l, random, rows, cols, 1+random.IntN(6))
			}
		}
		for range 60 {
			checkProduct(t, l, random, random.IntN(33), 1+random.IntN(300), random.IntN(9))
		}
		for _, depth := range []int{maxDepth, maxDepth + 1, 2*maxDepth + 3} {
			for range 4 {
				checkProduct(t, l, random, 1+random.IntN(13), 1+random.IntN(40), depth)
			}
		}
	})
}

func TestTranspose(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *level, random *rand.Rand) {
		for rows := 1; rows <= 26; rows++ {
			for cols := 1; cols <= 26; cols++ {
				src := newGuarded(random, rows, cols, random.IntN(3))
				got := newGuarded(random, cols, rows, random.IntN(3))
				want := got.clone()
				for i := range rows {
					for j, v := range src.Row(i) {
						want.Row(j)[i] = v
					}
				}
				l.transpose(got.Matrix, src.Matrix)
				got.mustMatch(t, want, 0)
			}
		}
	})
}

func TestWrongShapesPanicBeforeAssemblyRuns(t *testing.T) {
	good := Dense(make([]float32, 64), 8, 8)
	short := Dense(make([]float32, 63), 8, 8)
	other := Dense(make([]float32, 64), 4, 8)
	updater := NewUpdater(Step{Adam: true, Number: 1})
	for name, call := range map[string]func(){
		"dst":        func() { Product(short, good, good, good) },
		"start":      func() { Product(good, short, good, good) },
		"a":          func() { Product(good, good, short, good) },
		"b":          func() { Product(good, good, good, short) },
		"depth":      func() { Product(good, good, good, other) },
		"aᵀ":         func() { TransposedProduct(good, good, other, good) },
		"transposed": func() { Transpose(short, good) },
		"source":     func() { Transpose(good, short) },
		"slope":      func() { ReLUSlope(good.Data, short.Data) },
		"moments":    func() { updater.Update(Weights{Matrix: good, Mean: good.Data, Square: short.Data}, good) },
		"gradients":  func() { updater.Update(Weights{Matrix: good, Mean: good.Data, Square: good.Data}, short) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("no panic for a wrong %s", name)
				}
			}()
			call()
		}()
	}
}
