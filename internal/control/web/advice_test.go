package web

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEachAlarmOfTheManualHasAdvice(t *testing.T) {
	script, err := assets.ReadFile("assets/advice.js")
	must(t, err)
	var patterns []string
	for _, match := range regexp.MustCompile(`(?m)^  \[/(.+)/, "`).FindAllSubmatch(script, -1) {
		patterns = append(patterns, string(match[1]))
	}
	advised := regexp.MustCompile(strings.Join(patterns, "|"))

	manual, err := os.ReadFile("../../../docs/controller.md")
	must(t, err)
	_, section, _ := strings.Cut(string(manual), "\n## Alarms\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := regexp.MustCompile("(?m)^\\| `(.+?)` \\|").FindAllStringSubmatch(section, -1)
	if len(patterns) == 0 || len(rows) == 0 {
		t.Fatalf("found %d pieces of advice and %d alarms", len(patterns), len(rows))
	}
	for _, row := range rows {
		for key := range strings.SplitSeq(row[1], "`, `") {
			if !advised.MatchString(key) {
				t.Errorf("assets/advice.js does not say what to do about the alarm %s", key)
			}
		}
	}
}
