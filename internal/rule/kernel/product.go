package kernel

import "unsafe"

// maxDepth is how many terms are summed in one pass, so that the strip of b
// which a column of tiles shares stays in the first-level cache.
const maxDepth = 256

// Product sets dst = start + a·b. The zero Matrix as start stands for zeros, and
// one with Stride 0 adds the same row to each. start may be dst; a and b may not overlap dst.
func Product(dst, start, a, b Matrix) {
	a.mustBe(dst.Rows, b.Rows)
	active.product(&dst, &start, factor{a.Data, a.Stride, 1}, &b, nil)
}

// TransposedProduct is Product with aᵀ for a.
func TransposedProduct(dst, start, a, b Matrix) {
	a.mustBe(b.Rows, dst.Rows)
	active.product(&dst, &start, factor{a.Data, 1, a.Stride}, &b, nil)
}

// Prefetch is memory that will be needed next. Its products bring it into
// the cache as they go, so that the wait for it overlaps their arithmetic.
type Prefetch []float32

// Product is the package's Product.
func (p Prefetch) Product(dst, start, a, b Matrix) {
	a.mustBe(dst.Rows, b.Rows)
	active.product(&dst, &start, factor{a.Data, a.Stride, 1}, &b, p)
}

// TransposedProduct is the package's TransposedProduct.
func (p Prefetch) TransposedProduct(dst, start, a, b Matrix) {
	a.mustBe(b.Rows, dst.Rows)
	active.product(&dst, &start, factor{a.Data, 1, a.Stride}, &b, p)
}

// factor is the left side of a product. It is read one value at a time, so either stride can be 1.
type factor struct {
	data                 []float32
	rowStride, colStride int
}

// tiling tells a kernel to fill strips × tiles tiles of dst, a strip at a time.
// Each tile is held in registers while depth terms are added. Strides are in bytes.
type tiling struct {
	dst, start, a, b                *float32
	dstStride, startStride, bStride int
	aRowStride, aColStride          int
	strips, tiles, depth            int
	lastLanes                       int // in each row's last vector, for partial tiles
	// Each term prefetches two cache lines at the address ahead, which then moves on. Any address is safe. NEON ignores it.
	ahead, aheadStep uintptr
}

func (l *level) product(dst, start *Matrix, a factor, b *Matrix, ahead Prefetch) {
	dst.mustBe(dst.Rows, b.Cols)
	b.mustBe(b.Rows, dst.Cols)
	if start.Data != nil {
		start.mustBe(dst.Rows, dst.Cols)
	}
	if dst.Rows == 0 || dst.Cols == 0 {
		return
	}
	if l.tiles == nil || b.Rows == 0 {
		productPlain(dst, start, a, b)
		return
	}
	t := tiling{
		dstStride: dst.Stride * floatSize, bStride: b.Stride * floatSize,
		aRowStride: a.rowStride * floatSize, aColStride: a.colStride * floatSize,
		ahead: uintptr(unsafe.Pointer(&b.Data[0])),
	}
	if len(ahead) > 0 {
		const twoLines = 128
		width := len(l.tiles[len(l.tiles)-1]) * l.lanes
		terms := (dst.Rows + len(l.tiles) - 1) / len(l.tiles) * ((dst.Cols + width - 1) / width) * b.Rows
		t.ahead = uintptr(unsafe.Pointer(&ahead[0]))
		t.aheadStep = uintptr(min((len(ahead)*floatSize+terms-1)/terms, twoLines))
	}
	for term := 0; term < b.Rows; term += maxDepth {
		l.addTerms(&t, dst, start, a, b, term)
		start = dst
	}
}

// addTerms adds up to maxDepth terms of the product to dst. The tiles' heights differ by at most one,
// since a short tile cannot keep the processor busy.
func (l *level) addTerms(t *tiling, dst, start *Matrix, a factor, b *Matrix, term int) {
	t.startStride = start.Stride * floatSize
	t.depth = min(maxDepth, b.Rows-term)
	tilesLeft := (dst.Rows + len(l.tiles) - 1) / len(l.tiles)
	for row := 0; row < dst.Rows; {
		height := (dst.Rows - row + tilesLeft - 1) / tilesLeft
		t.tiles = dst.Rows - row - (height-1)*tilesLeft
		t.a = &a.data[row*a.rowStride+term*a.colStride]
		for col := 0; col < dst.Cols; {
			width := min(dst.Cols-col, len(l.tiles[height-1])*l.lanes)
			vectors := (width + l.lanes - 1) / l.lanes
			t.strips = (dst.Cols - col) / width
			t.lastLanes = width - (vectors-1)*l.lanes
			t.dst = dst.at(row, col)
			t.start = start.at(row, col)
			t.b = b.at(term, col)
			if t.lastLanes == l.lanes {
				l.tiles[height-1][vectors-1](*t)
			} else {
				l.partialTiles[height-1][vectors-1](*t)
			}
			col += t.strips * width
			t.ahead += t.aheadStep * uintptr(t.strips*t.tiles*t.depth)
		}
		row += t.tiles * height
		tilesLeft -= t.tiles
	}
}

func productPlain(dst, start *Matrix, a factor, b *Matrix) {
	for i := range dst.Rows {
		sums := dst.Row(i)
		if start.Data == nil {
			clear(sums)
		} else {
			copy(sums, start.Row(i))
		}
		left := func(k int) float32 { return a.data[i*a.rowStride+k*a.colStride] }
		right := func(k int) []float32 { return b.Data[k*b.Stride:][:len(sums)] }
		k := 0
		for ; k+4 <= b.Rows; k += 4 {
			a0 := left(k)
			a1 := left(k + 1)
			a2 := left(k + 2)
			a3 := left(k + 3)
			b0 := right(k)
			b1 := right(k + 1)
			b2 := right(k + 2)
			b3 := right(k + 3)
			for j, sum := range sums {
				sums[j] = sum + a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < b.Rows; k++ {
			a0 := left(k)
			b0 := right(k)
			for j := range sums {
				sums[j] += a0 * b0[j]
			}
		}
	}
}
