package mapping

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	placeholder = regexp.MustCompile(`\$\{[^{}$]*\}`)
	// otherPlaceholder matches other tools' syntax for a placeholder, but not topics such as $SYS/load.
	otherPlaceholder = regexp.MustCompile(`\$\{|\{\{|\{[a-z_]+\}|\$[a-z]+_[a-z]`)
)

// expand replaces each ${name} in text. What it puts in is not expanded again.
func expand(text string, lookup func(name string) (string, error)) (string, error) {
	var failure error
	expanded := placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value, err := lookup(strings.TrimSpace(match[2 : len(match)-1]))
		if failure == nil {
			failure = err
		}
		return value
	})
	return expanded, failure
}

// checkPlaceholders refuses placeholders in another syntax, which would be sent literally.
func checkPlaceholders(text string) error {
	if otherPlaceholder.MatchString(placeholder.ReplaceAllString(text, "0")) {
		return errors.New("must write each value as ${name}")
	}
	return nil
}

var pathStep = regexp.MustCompile(`^(?:\[(\d+)\]|\["([^"]+)"\]|([^.\[\]]+))\.?`)

// CompilePath turns a path such as $.meters[0]["1.8.0"] into a gjson path, with gjson's wildcards and modifiers escaped.
func CompilePath(path string) (string, error) {
	var steps []string
	rest := strings.TrimSpace(path)
	if rest == "$" || strings.HasPrefix(rest, "$.") || strings.HasPrefix(rest, "$[") {
		rest = strings.TrimPrefix(rest[1:], ".")
	}
	for rest != "" {
		step := pathStep.FindStringSubmatch(rest)
		if step == nil || strings.Contains(step[3], "{{") {
			return "", fmt.Errorf(`must be such as battery.soc or meters[0]["1.8.0"], not %.40q`, path)
		}
		steps = append(steps, gjson.Escape(step[1]+step[2]+step[3]))
		rest = rest[len(step[0]):]
	}
	return strings.Join(steps, "."), nil
}

// FormatNumber writes a plain decimal, without the noise that scaling leaves in the last digits.
func FormatNumber(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
	if value == 0 {
		return "0" // never -0
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
