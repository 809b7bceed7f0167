package spec

import (
	"strconv"
	"strings"
)

func join(section, key string) string {
	if section == "" {
		return key
	}
	return section + "." + key
}

// spelling returns key in the letter case that table has it in.
func spelling(table map[string]any, key string) string {
	_, exact := table[key]
	if !exact {
		for written := range table {
			if strings.EqualFold(written, key) {
				return written
			}
		}
	}
	return key
}

// descend returns the section or array entry that part names, making a section
// where there is none. It returns nil if node cannot hold one.
func descend(node any, part string) any {
	switch node := node.(type) {
	case map[string]any:
		part = spelling(node, part)
		if node[part] == nil {
			node[part] = map[string]any{}
		}
		return node[part]
	case []any:
		i := entryIndex(node, part)
		if i >= 0 {
			return node[i]
		}
	}
	return nil
}

func assign(node any, part string, value any) bool {
	switch node := node.(type) {
	case map[string]any:
		node[spelling(node, part)] = value
		return true
	case []any:
		i := entryIndex(node, part)
		if i >= 0 {
			node[i] = value
			return true
		}
	}
	return false
}

// entryIndex finds an array's entry by its name key or its number from 1.
func entryIndex(array []any, part string) int {
	for i, entry := range array {
		table, ok := entry.(map[string]any)
		if ok && table["name"] == part {
			return i
		}
	}
	number, err := strconv.Atoi(part)
	if err == nil && number >= 1 && number <= len(array) {
		return number - 1
	}
	return -1
}

func cloneNode(node any) any {
	switch node := node.(type) {
	case map[string]any:
		table := make(map[string]any, len(node))
		for key, value := range node {
			table[key] = cloneNode(value)
		}
		return table
	case []any:
		array := make([]any, len(node))
		for i, value := range node {
			array[i] = cloneNode(value)
		}
		return array
	}
	return node
}
