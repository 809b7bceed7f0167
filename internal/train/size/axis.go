package size

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxCells is the most combinations that a grid may have.
const MaxCells = 1000

// powerKeys are the keys that an axis of hours sets.
var powerKeys = []string{"battery.charge_kw", "battery.discharge_kw"}

// Axis is one direction of a grid: keys that take each of the values together.
type Axis struct {
	keys   []string
	values []string
	// hours makes each value the time in which full power fills the battery.
	hours bool
}

// ParseAxes returns the axes of --vary, each as "KEY=A,B,C" or "KEY,KEY=A,B,C", and that of --hours, if it has any.
func ParseAxes(vary []string, hours []float64) ([]Axis, error) {
	var axes []Axis
	for _, text := range vary {
		axis, err := parseAxis(text)
		if err != nil {
			return nil, fmt.Errorf("--vary %s: %w", text, err)
		}
		axes = append(axes, axis)
	}
	if len(hours) > 0 {
		axis, err := hoursAxis(hours)
		if err != nil {
			return nil, fmt.Errorf("--hours: %w", err)
		}
		axes = append(axes, axis)
	}
	return axes, checkGrid(axes)
}

func parseAxis(text string) (Axis, error) {
	keys, values, found := strings.Cut(text, "=")
	axis := Axis{keys: splitList(keys), values: splitList(values)}
	if !found || slices.Contains(axis.keys, "") || slices.Contains(axis.values, "") {
		return axis, errors.New("want a key and its values, such as battery.capacity_kwh=5,10,15")
	}
	return axis, axis.refuseRepeats()
}

func hoursAxis(hours []float64) (Axis, error) {
	const least, most = 0.01, 1000
	axis := Axis{keys: powerKeys, hours: true}
	for _, value := range hours {
		if !(value >= least && value <= most) {
			return axis, fmt.Errorf("%v is not from %v to %v", value, least, most)
		}
		axis.values = append(axis.values, formatExactly(value))
	}
	return axis, axis.refuseRepeats()
}

func formatExactly(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func (a Axis) refuseRepeats() error {
	seen := map[string]bool{}
	for _, value := range a.values {
		if seen[value] {
			return fmt.Errorf("%s is given twice", value)
		}
		seen[value] = true
	}
	return nil
}

// splitList splits text at the commas that are outside TOML's strings, arrays and tables.
func splitList(text string) []string {
	var items []string
	var quote byte
	depth := 0
	start := 0
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case quote == '"' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}

func checkGrid(axes []Axis) error {
	seen := map[string]bool{}
	cells := 1
	for _, axis := range axes {
		for _, key := range axis.keys {
			key = strings.ToLower(key)
			if seen[key] && axis.hours {
				return fmt.Errorf("--hours sets %s, so it cannot also be varied", key)
			}
			if seen[key] {
				return fmt.Errorf("%s is varied twice", key)
			}
			seen[key] = true
		}
		cells *= len(axis.values)
		if cells > MaxCells {
			return fmt.Errorf("the grid has more than %d combinations, which is the limit: start with fewer values, and refine around the best", MaxCells)
		}
	}
	return nil
}

// name is the axis's heading.
func (a Axis) name() string {
	if a.hours {
		return "hours"
	}
	return strings.Join(a.keys, ",")
}
