package table

import "slices"

const chunkRows = 1024

// column stores cells compactly. A million separate Go strings would take more memory than the file.
type column struct {
	chunks []chunk
	// The chunk being filled.
	text   []byte
	ends   []uint32
	varied bool
}

// chunk holds the cells of chunkRows rows as one string, with the offset at which each ends. If all
// are the same, it holds one cell and ends is nil.
type chunk struct {
	text string
	ends []uint32
}

func (c *column) add(cell string) {
	if !c.varied && len(c.ends) > 0 && string(c.text[:c.ends[0]]) != cell {
		c.varied = true
	}
	c.text = append(c.text, cell...)
	c.ends = append(c.ends, uint32(len(c.text)))
	if len(c.ends) == chunkRows {
		c.seal()
	}
}

func (c *column) seal() {
	switch {
	case c.varied:
		c.chunks = append(c.chunks, chunk{string(c.text), slices.Clone(c.ends)})
	case len(c.ends) > 0:
		c.chunks = append(c.chunks, chunk{text: string(c.text[:c.ends[0]])})
	}
	c.text = c.text[:0]
	c.ends = c.ends[:0]
	c.varied = false
}

func (c *column) finish() {
	c.seal()
	c.text = nil
	c.ends = nil
}

func (c *column) cell(row int) string {
	chunk := &c.chunks[row/chunkRows]
	i := row % chunkRows
	switch {
	case chunk.ends == nil:
		return chunk.text
	case i == 0:
		return chunk.text[:chunk.ends[0]]
	}
	return chunk.text[chunk.ends[i-1]:chunk.ends[i]]
}
