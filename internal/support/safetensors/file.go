// Package safetensors reads and writes the safetensors container: the length of
// a JSON header as 8 little-endian bytes, that header, then the tensors' bytes.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A file that exceeds these limits is refused before any memory is allocated for it.
const (
	MaxHeaderBytes = 8 << 20
	MaxTensors     = 4096

	maxMetadataKeys = 256
	maxEntryBytes   = 512
	// maxEmptyShape limits the product of an empty tensor's other dimensions, which the file's size does
	// not.
	maxEmptyShape = 1 << 20
)

const (
	lengthBytes = 8
	metadataKey = "__metadata__"
)

// The errors that Parse returns or wraps.
var (
	ErrForeign   = errors.New("not a safetensors file")
	ErrTruncated = errors.New("truncated")
	ErrDamaged   = errors.New("altered or damaged")
)

// File is a container's content.
type File struct {
	Metadata map[string]string
	Tensors  map[string]Tensor
}

type entry struct {
	Type    Type     `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// Bytes returns the file. The same content gives the same bytes.
func (f File) Bytes() ([]byte, error) {
	names := slices.Sorted(maps.Keys(f.Tensors))
	// Wider formats go first, so that every tensor is aligned.
	slices.SortStableFunc(names, func(a, b string) int { return f.Tensors[b].Type.size() - f.Tensors[a].Type.size() })
	entries := map[string]any{}
	if f.Metadata != nil {
		entries[metadataKey] = f.Metadata
	}
	var body []byte
	for _, name := range names {
		t := f.Tensors[name]
		e := entry{t.Type, append([]int{}, t.Shape...), [2]int64{int64(len(body)), int64(len(body) + len(t.data))}}
		if !e.consistent() {
			return nil, fmt.Errorf("the values of tensor %q do not fill its shape %v", name, t.Shape)
		}
		entries[name] = e
		body = append(body, t.data...)
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return nil, err
	}
	header = append(header, bytes.Repeat([]byte(" "), -len(header)&7)...)
	if len(header) > MaxHeaderBytes {
		return nil, fmt.Errorf("the header takes %d bytes, and the limit is %d", len(header), MaxHeaderBytes)
	}
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, body), nil
}

// Parse reads a file. Its tensors share data's memory. If only the tensors are invalid, it returns the
// metadata along with the error, so that the caller can check the format's version. The metadata is
// nil only if the header could not be read.
func Parse(data []byte) (File, error) {
	header, body, err := splitHeader(data)
	if err != nil {
		return File{}, err
	}
	entries, err := members[json.RawMessage](header, MaxTensors+1)
	if err != nil {
		return File{}, fmt.Errorf("%w: its header %w", ErrDamaged, err)
	}
	f := File{Metadata: map[string]string{}}
	text, ok := entries[metadataKey]
	if ok {
		f.Metadata, err = members[string](text, maxMetadataKeys)
		if err != nil {
			return File{}, fmt.Errorf("%w: its metadata %w", ErrDamaged, err)
		}
	}
	delete(entries, metadataKey)
	f.Tensors, err = parseTensors(entries, body)
	return f, err
}

func splitHeader(data []byte) (header, body []byte, err error) {
	if len(data) <= lengthBytes {
		return nil, nil, fmt.Errorf("%w: it has only %d bytes", ErrTruncated, len(data))
	}
	length := binary.LittleEndian.Uint64(data)
	rest := data[lengthBytes:]
	switch {
	case rest[0] != '{':
		return nil, nil, ErrForeign
	case length > MaxHeaderBytes:
		return nil, nil, fmt.Errorf("%w: its header claims %d bytes, and the limit is %d", ErrDamaged, length, MaxHeaderBytes)
	case length <= uint64(len(rest)):
		return rest[:length], rest[length:], nil
	case !json.Valid(rest) && json.NewDecoder(bytes.NewReader(rest)).Decode(&struct{}{}) == nil: // a whole header, and more
		return nil, nil, fmt.Errorf("%w: its header is shorter than it claims", ErrDamaged)
	}
	return nil, nil, fmt.Errorf("%w: it ends inside its header", ErrTruncated)
}

// members reads a JSON object one member at a time, so as to stop at the limit.
func members[T any](text []byte, limit int) (map[string]T, error) {
	errSyntax := errors.New("is not the JSON that it should be")
	decoder := json.NewDecoder(bytes.NewReader(text))
	opening, _ := decoder.Token()
	if opening != json.Delim('{') || !json.Valid(text) {
		return nil, errSyntax
	}
	found := map[string]T{}
	for decoder.More() {
		if len(found) == limit {
			return nil, fmt.Errorf("has more than the limit of %d entries", limit)
		}
		token, _ := decoder.Token()
		key, _ := token.(string)
		var value T
		if decoder.Decode(&value) != nil {
			return nil, errSyntax
		}
		_, twice := found[key]
		if twice {
			return nil, fmt.Errorf("has %.40q twice", key)
		}
		found[key] = value
	}
	return found, nil
}

func parseTensors(texts map[string]json.RawMessage, body []byte) (map[string]Tensor, error) {
	entries := make(map[string]entry, len(texts))
	for name, text := range texts {
		var e entry
		if len(text) > maxEntryBytes || json.Unmarshal(text, &e) != nil || !e.consistent() {
			return nil, fmt.Errorf("%w: the entry of tensor %.40q is not valid", ErrDamaged, name)
		}
		entries[name] = e
	}
	names := slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return cmp.Or(cmp.Compare(entries[a].Offsets[0], entries[b].Offsets[0]), cmp.Compare(entries[a].Offsets[1], entries[b].Offsets[1]))
	})
	tensors := make(map[string]Tensor, len(names))
	var end int64
	for _, name := range names {
		e := entries[name]
		if e.Offsets[0] != end {
			return nil, fmt.Errorf("%w: tensor %.40q does not follow the one before", ErrDamaged, name)
		}
		end = e.Offsets[1]
		if end > int64(len(body)) {
			return nil, fmt.Errorf("%w: it ends inside tensor %.40q", ErrTruncated, name)
		}
		tensors[name] = Tensor{Type: e.Type, Shape: e.Shape, data: body[e.Offsets[0]:end]}
	}
	if end != int64(len(body)) {
		return nil, fmt.Errorf("%w: %d bytes follow the last tensor", ErrDamaged, int64(len(body))-end)
	}
	return tensors, nil
}

// consistent reports whether the entry's shape fills its span exactly.
func (e entry) consistent() bool {
	const largest = 1 << 29 // count × size cannot overflow
	count := int64(1)
	for _, length := range e.Shape {
		if length < 0 || length > largest || count > largest {
			return false
		}
		count *= int64(max(length, 1))
	}
	if slices.Contains(e.Shape, 0) {
		if count > maxEmptyShape {
			return false
		}
		count = 0
	}
	size := int64(e.Type.size())
	return size > 0 && e.Offsets[0] >= 0 && e.Offsets[1] >= e.Offsets[0] && e.Offsets[1]-e.Offsets[0] == count*size
}
