package kernel

import "unsafe"

// floatSize turns strides into the bytes that assembly counts in.
const floatSize = 4

// Matrix is a row-major view of Data, whose rows start Stride apart.
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Dense views data as a matrix with no gaps between its rows.
func Dense(data []float32, rows, cols int) Matrix {
	return Matrix{Data: data, Rows: rows, Cols: cols, Stride: cols}
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// RowRange views count rows, starting at first.
func (m Matrix) RowRange(first, count int) Matrix {
	return Matrix{Data: m.Data[min(first*m.Stride, len(m.Data)):], Rows: count, Cols: m.Cols, Stride: m.Stride}
}

// ColRange views count columns, starting at first.
func (m Matrix) ColRange(first, count int) Matrix {
	return Matrix{Data: m.Data[min(first, len(m.Data)):], Rows: m.Rows, Cols: count, Stride: m.Stride}
}

// mustBe panics unless m has this shape and lies within its Data: assembly checks no bounds.
func (m *Matrix) mustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols || rows < 0 || cols < 0 || m.Stride < 0 ||
		rows > 0 && cols > 0 && (rows-1)*m.Stride+cols > len(m.Data) {
		panic("kernel: a matrix has the wrong shape, or is larger than its data")
	}
}

// at points to an element, or is nil for a matrix without data.
func (m *Matrix) at(row, col int) *float32 {
	if m.Data == nil {
		return nil
	}
	return &m.Data[row*m.Stride+col]
}

// view turns the pointer and byte stride that assembly takes back into a Matrix, for the plain Go
// kernels.
func view(first *float32, rows, cols, strideBytes int) Matrix {
	stride := strideBytes / floatSize
	return Matrix{Data: unsafe.Slice(first, (rows-1)*stride+cols), Rows: rows, Cols: cols, Stride: stride}
}
