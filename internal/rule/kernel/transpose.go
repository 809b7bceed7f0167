package kernel

// blockSide is the side of the squares that are transposed in registers.
const blockSide = 8

// transposition has sides that are positive multiples of blockSide, and strides in bytes.
type transposition struct {
	dst, src             *float32
	dstStride, srcStride int
	rows, cols           int // of src
}

// Transpose sets dst = srcᵀ. They may not overlap.
func Transpose(dst, src Matrix) { active.transpose(dst, src) }

func (l *level) transpose(dst, src Matrix) {
	dst.mustBe(src.Cols, src.Rows)
	src.mustBe(dst.Cols, dst.Rows)
	rows := src.Rows - src.Rows%blockSide
	cols := src.Cols - src.Cols%blockSide
	if rows > 0 && cols > 0 {
		l.transposeBlocks(transposition{dst.at(0, 0), src.at(0, 0), dst.Stride * floatSize, src.Stride * floatSize, rows, cols})
	}
	if rows == src.Rows && cols == src.Cols {
		return
	}
	transposePlain(dst.RowRange(cols, src.Cols-cols), src.ColRange(cols, src.Cols-cols))
	transposePlain(dst.RowRange(0, cols).ColRange(rows, src.Rows-rows), src.RowRange(rows, src.Rows-rows).ColRange(0, cols))
}

func transposeBlocksPlain(t transposition) {
	transposePlain(view(t.dst, t.cols, t.rows, t.dstStride), view(t.src, t.rows, t.cols, t.srcStride))
}

func transposePlain(dst, src Matrix) {
	if dst.Cols == 0 {
		return
	}
	for i := range dst.Rows {
		row := dst.Row(i)
		for j := range row {
			row[j] = src.Data[j*src.Stride+i]
		}
	}
}
