package spec

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// The time to decode TOML grows with the square of these, so they are checked first.
const (
	// maxKeys counts a key that the entries of an array share once.
	maxKeys     = 20_000
	maxDepth    = 16
	maxKeyBytes = 1024
)

// placer finds the line of each key, and enforces the limits above.
type placer struct {
	name          string
	text          []byte
	line, counted int

	places  map[string]string
	entries map[string]int
	shapes  map[string]bool
}

// keyPath is a dotted key in lower case; shape is the key as written, without the numbers of entries.
type keyPath struct {
	key, shape string
	depth      int
}

// keyPlaces maps each dotted key, in lower case, to "name:line". It stops without an error where the text is not TOML.
func keyPlaces(name string, text []byte) (map[string]string, error) {
	p := placer{name: name, text: text, line: 1, places: map[string]string{}, entries: map[string]int{}, shapes: map[string]bool{}}
	var parser unstable.Parser
	parser.Reset(text)
	var section keyPath
	for parser.NextExpression() {
		var err error
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			err = p.pair(section, node)
		} else {
			section, err = p.key(keyPath{}, node)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, p.line, err)
		}
	}
	return p.places, nil
}

var errTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", maxDepth)

func (p *placer) key(path keyPath, node *unstable.Node) (keyPath, error) {
	for parts := node.Key(); parts.Next(); {
		offset := max(p.counted, int(parts.Node().Raw.Offset))
		p.line += bytes.Count(p.text[p.counted:offset], []byte("\n"))
		p.counted = offset
		part := string(parts.Node().Data)
		path = keyPath{join(path.key, strings.ToLower(part)), path.shape + "\x00" + part, path.depth + 1}
		p.shapes[path.shape] = true
		switch {
		case path.depth > maxDepth:
			return path, errTooDeep
		case len(path.key) > maxKeyBytes:
			return path, fmt.Errorf("a key is longer than the limit of %d bytes", maxKeyBytes)
		case len(p.shapes) > maxKeys:
			return path, fmt.Errorf("more keys than the limit of %d", maxKeys)
		}
		p.note(path.key)
		if node.Kind == unstable.ArrayTable && parts.IsLast() {
			p.entries[path.key]++
		}
		entry := p.entries[path.key]
		if entry > 0 {
			path.key = join(path.key, strconv.Itoa(entry))
			p.note(path.key)
		}
	}
	return path, nil
}

func (p *placer) note(key string) {
	if p.places[key] == "" {
		p.places[key] = p.name + ":" + strconv.Itoa(p.line)
	}
}

func (p *placer) pair(section keyPath, node *unstable.Node) error {
	path, err := p.key(section, node)
	if err != nil {
		return err
	}
	return p.value(path, node.Value())
}

func (p *placer) value(path keyPath, node *unstable.Node) error {
	if path.depth > maxDepth {
		return errTooDeep
	}
	for children, entry := node.Children(), 1; children.Next(); entry++ {
		var err error
		child := children.Node()
		switch child.Kind {
		case unstable.KeyValue:
			err = p.pair(path, child)
		case unstable.Array, unstable.InlineTable:
			err = p.value(keyPath{join(path.key, strconv.Itoa(entry)), path.shape, path.depth + 1}, child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
