// Package packed keeps long columns small. A table's neighbouring rows mostly repeat a few
// values, such as a date or a shop, so each stretch stores those once, and a byte for each row.
package packed

import (
	"math"
	"slices"
)

// ChunkLen is how many values share a dictionary.
const ChunkLen = 1024

// Index finds a value of a chunk in its dictionary. The zero value is that of a chunk with one value.
type Index struct {
	codes []uint8
	// plain marks a chunk with too many different values, whose dictionary is the chunk itself.
	plain bool
}

// Of returns the place of a chunk's value i in its dictionary.
func (x *Index) Of(i int) int {
	switch {
	case x.plain:
		return i
	case x.codes == nil:
		return 0
	}
	return int(x.codes[i])
}

// Encode returns a dictionary for a chunk of at most ChunkLen values. It may be the chunk itself.
func Encode[T comparable](chunk []T) ([]T, Index) {
	var dictionary []T
	var codes [ChunkLen]uint8
	places := map[T]uint8{}
	for i, value := range chunk {
		if i > 0 && value == chunk[i-1] {
			codes[i] = codes[i-1]
			continue
		}
		code, known := places[value]
		if !known {
			if len(dictionary) > math.MaxUint8 {
				return chunk, Index{plain: true}
			}
			code = uint8(len(dictionary))
			places[value] = code
			dictionary = append(dictionary, value)
		}
		codes[i] = code
	}
	if len(dictionary) == 1 {
		return dictionary, Index{}
	}
	return dictionary, Index{codes: slices.Clone(codes[:len(chunk)])}
}

// List is a list that is only read. The zero value is nil, and empty.
type List[T comparable] []chunk[T]

type chunk[T comparable] struct {
	dictionary []T
	index      Index
}

// New returns the list of value(0) to value(count−1).
func New[T comparable](count int, value func(i int) T) List[T] {
	var list List[T]
	values := make([]T, 0, min(count, ChunkLen))
	for first := 0; first < count; first += ChunkLen {
		values = values[:0]
		for i := first; i < min(first+ChunkLen, count); i++ {
			values = append(values, value(i))
		}
		dictionary, index := Encode(values)
		list = append(list, chunk[T]{slices.Clone(dictionary), index})
	}
	return list
}

// Of returns the list of values.
func Of[T comparable](values []T) List[T] {
	return New(len(values), func(i int) T { return values[i] })
}

// At returns value i.
func (l List[T]) At(i int) T {
	c := &l[i/ChunkLen]
	return c.dictionary[c.index.Of(i%ChunkLen)]
}
