package safetensors

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// Type is a tensor's number format.
type Type string

// The formats that a model file uses.
const (
	F16 Type = "F16"
	F32 Type = "F32"
	F64 Type = "F64"
)

func (t Type) size() int {
	switch t {
	case F16:
		return 2
	case F32:
		return 4
	case F64:
		return 8
	}
	return 0
}

// Tensor is an array as the file stores it: row-major and little-endian.
type Tensor struct {
	Type  Type
	Shape []int
	data  []byte
}

// NewTensor rounds values to a format. The shape's product must be their number.
func NewTensor[T float32 | float64](format Type, values []T, shape ...int) Tensor {
	data := make([]byte, 0, len(values)*format.size())
	for _, value := range values {
		switch format {
		case F16:
			data = binary.LittleEndian.AppendUint16(data, float16.Fromfloat32(float32(value)).Bits())
		case F32:
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(value)))
		case F64:
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(float64(value)))
		}
	}
	return Tensor{Type: format, Shape: shape, data: data}
}

// Values returns a tensor's numbers, and nil for the zero Tensor.
func Values[T float32 | float64](t Tensor) []T {
	if t.Type.size() == 0 {
		return nil
	}
	values := make([]T, len(t.data)/t.Type.size())
	for i := range values {
		switch t.Type {
		case F16:
			values[i] = T(float16.Frombits(binary.LittleEndian.Uint16(t.data[2*i:])).Float32())
		case F32:
			values[i] = T(math.Float32frombits(binary.LittleEndian.Uint32(t.data[4*i:])))
		case F64:
			values[i] = T(math.Float64frombits(binary.LittleEndian.Uint64(t.data[8*i:])))
		}
	}
	return values
}
