package convex

import (
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// value is what a formula stands for: one item, a list, or a matrix by rows.
type value struct {
	items []form
	// columns is 0 unless it is a matrix.
	columns int
}

func scalar(f form) value { return value{items: []form{f}} }

// pairwise joins a and b item by item. One item goes with each of the other's.
func (c *compiler) pairwise(a, b value, join func(a, b form) form) value {
	if len(a.items) > 1 && len(b.items) > 1 && (len(a.items) != len(b.items) || a.columns != b.columns) {
		if a.columns != b.columns {
			refuse("mixes a matrix with something of another shape: multiply a matrix by a list with dot(matrix, list)")
		}
		refuse("mixes lists of %d and %d items", len(a.items), len(b.items))
	}
	joined := value{items: make([]form, max(len(a.items), len(b.items))), columns: max(a.columns, b.columns)}
	c.countWork(len(joined.items))
	for i := range joined.items {
		joined.items[i] = join(a.items[i%len(a.items)], b.items[i%len(b.items)])
	}
	return joined
}

func (c *compiler) each(v value, change func(form) form) value {
	return c.pairwise(v, scalar(form{}), func(f, _ form) form { return change(f) })
}

// list makes a list of single items, or a matrix of lists.
func (c *compiler) list(entries []value) (list value) {
	if len(entries) == 0 {
		refuse("has an empty list")
	}
	for _, entry := range entries {
		if len(entry.items) != len(entries[0].items) || entry.columns > 0 {
			refuse("has a list whose entries are neither single items nor lists of one length")
		}
		c.countWork(len(entry.items))
		list.items = append(list.items, entry.items...)
	}
	if len(entries[0].items) > 1 {
		list.columns = len(entries[0].items)
	}
	return list
}

// function is one that formulas can call.
type function struct {
	usage string
	apply func(c *compiler, arguments []value) value
}

var functions = map[string]function{
	"sum":  {"sum(list)", func(c *compiler, v []value) value { return scalar(c.add(v[0].items...)) }},
	"dot":  {"dot(list or matrix, list)", func(c *compiler, v []value) value { return c.dot(v[0], v[1]) }},
	"max":  {"max(a, b)", func(c *compiler, v []value) value { return c.pairwise(v[0], v[1], c.maximum) }},
	"min":  {"min(a, b)", func(c *compiler, v []value) value { return c.pairwise(v[0], v[1], c.minimum) }},
	"abs":  {"abs(a)", func(c *compiler, v []value) value { return c.each(v[0], func(f form) form { return c.length(f) }) }},
	"sqrt": {"sqrt(a)", func(c *compiler, v []value) value { return c.each(v[0], c.squareRoot) }},
	"norm": {"norm(list)", func(c *compiler, v []value) value { return scalar(c.length(v[0].items...)) }},
	"quad": {"quad(list, matrix)", func(c *compiler, v []value) value { return scalar(c.quad(v[0], v[1])) }},
}

func (c *compiler) call(name string, arguments []value) value {
	f, known := functions[strings.ToLower(name)]
	if !known {
		refuse("calls %.40q, which is none of the functions %s", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	if len(arguments) != 1+strings.Count(f.usage, ",") {
		refuse("gives %s %d arguments: write %s", name, len(arguments), f.usage)
	}
	return f.apply(c, arguments)
}

func (c *compiler) dot(a, b value) (products value) {
	width := a.columns
	if width == 0 {
		width = len(a.items)
	}
	if b.columns > 0 || len(b.items) != width {
		refuse("needs a list of %d items as the second argument of dot", width)
	}
	for row := range slices.Chunk(a.items, width) {
		products.items = append(products.items, c.add(c.pairwise(value{items: row}, b, c.multiply).items...))
	}
	return products
}

func (c *compiler) quad(v, matrix value) form {
	n := len(v.items)
	if len(matrix.items) != n*n || max(1, matrix.columns) != n {
		refuse("gives quad a list of %d and a matrix of %d by %d: check both names, since one that the spec does not give is a single column", n, len(matrix.items)/max(1, matrix.columns), max(1, matrix.columns))
	}
	entries := make([]float64, n*n)
	for i, item := range matrix.items {
		if !item.isFixed() || c.varies(item.offset) {
			refuse("needs a matrix of constants in quad; for one from the data, write norm(dot(factor, list))^2")
		}
		entries[i] = c.tape.steps[item.offset].number
	}
	return c.quadratic(v.items, mat.NewDense(n, n, entries))
}
