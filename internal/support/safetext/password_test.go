package safetext

import "testing"

func TestWithoutPasswords(t *testing.T) {
	for text, want := range map[string]string{
		`unknown command "mqtt://site:s3cret@host:1883"`: `unknown command "mqtt://site:***@host:1883"`,
		"-broker=mqtts://me@example.org:s3/c r@t@host":   "-broker=mqtts://me@example.org:***@host",
		`"site:s3cret@host"`:                             `"site:***@host"`,
		"site.toml:5: mqtt://site@host:1883":             "site.toml:5: mqtt://site@host:1883",
	} {
		got := WithoutPasswords(text)
		if got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}
