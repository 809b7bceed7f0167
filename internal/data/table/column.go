package table

import (
	"strings"

	"github.com/edgerule/edgerule/internal/support/packed"
)

// column stores cells compactly. A million separate Go strings would take more memory than the file.
type column struct {
	chunks []chunk
	// The chunk being filled.
	text []byte
	ends []uint32
}

// chunk holds the dictionary of packed.ChunkLen cells as one string, with the offset at which each entry ends.
type chunk struct {
	text  string
	ends  []uint32
	index packed.Index
}

func (c *column) add(cell string) {
	c.text = append(c.text, cell...)
	c.ends = append(c.ends, uint32(len(c.text)))
	if len(c.ends) == packed.ChunkLen {
		c.seal()
	}
}

func (c *column) seal() {
	if len(c.ends) == 0 {
		return
	}
	filled := chunk{text: string(c.text), ends: c.ends}
	cells := make([]string, len(c.ends))
	for i := range cells {
		cells[i] = filled.entry(i)
	}
	dictionary, index := packed.Encode(cells)
	// Join would hand a single cell back as it is, and so keep all of the text alive.
	sealed := chunk{text: strings.Clone(strings.Join(dictionary, "")), ends: make([]uint32, len(dictionary)), index: index}
	end := 0
	for i, cell := range dictionary {
		end += len(cell)
		sealed.ends[i] = uint32(end)
	}
	c.chunks = append(c.chunks, sealed)
	c.text = c.text[:0]
	c.ends = c.ends[:0]
}

func (c *column) finish() {
	c.seal()
	c.text = nil
	c.ends = nil
}

func (c *column) cell(row int) string {
	chunk := &c.chunks[row/packed.ChunkLen]
	return chunk.entry(chunk.index.Of(row % packed.ChunkLen))
}

func (c *chunk) entry(i int) string {
	if i == 0 {
		return c.text[:c.ends[0]]
	}
	return c.text[c.ends[i-1]:c.ends[i]]
}
