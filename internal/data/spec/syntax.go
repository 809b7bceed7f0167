package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// typos are common mistakes in a TOML line. The first that matches supplies the advice.
var typos = []struct {
	line   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`^[^#]*[“”„‘’]`), `use straight quotes, "like these"`},
	{regexp.MustCompile(`^[^#]*[\x{a0}\x{202f}\x{2212}\x{2013}]`), "type plain spaces and a plain minus"},
	{regexp.MustCompile(`\r.`), "end lines with LF or CRLF"},
	{regexp.MustCompile(`^(//|;)`), "a comment begins with #"},
	{regexp.MustCompile(`^\w+ *:`), "write key = value"},
	{regexp.MustCompile(`= *"[^"]*\\`), `write a path with / or in 'single quotes'`},
	{regexp.MustCompile(`= *\d+[./]\d+[./]\d+`), "write a date as 2024-06-30"},
	{regexp.MustCompile(`= *-?(\d+,\d|\.\d)`), "write a number as 1234.5 or 0.5"},
	{regexp.MustCompile(`= *-?[\d.]+ *[\pL%€$£]`), "write the number alone: the key gives its unit"},
	{regexp.MustCompile(`= *(True|TRUE|False|FALSE)\b`), "write true and false in lower case"},
	{regexp.MustCompile(`= *\pL`), "put text in quotes"},
}

// quotedInput matches where the parser's messages repeat a character or a number of the text.
var quotedInput = regexp.MustCompile(`(:| but got)? U\+[0-9A-F]+( '.')?|: strconv\..*`)

// syntaxError names the place and the cause, and quotes no value: a mistyped line may hold a password.
func syntaxError(name string, text []byte, err error) error {
	cause := quotedInput.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "")
	var syntax *toml.DecodeError
	if !errors.As(err, &syntax) {
		return fmt.Errorf("%s: %s", name, cause)
	}
	number, column := syntax.Position()
	return fmt.Errorf("%s:%d: not valid TOML at column %d: %s%s", name, number, column, cause, advise(lineOf(text, number), cause))
}

func advise(line, cause string) string {
	if !utf8.ValidString(line) {
		return "; save the file as UTF-8"
	}
	for _, typo := range typos {
		if !strings.Contains(cause, "already") && typo.line.MatchString(line[:min(len(line), 500)]) {
			return "; " + typo.advice
		}
	}
	return ""
}

func lineOf(text []byte, number int) string {
	for line := range strings.Lines(string(text)) {
		number--
		if number == 0 {
			return strings.TrimSpace(line)
		}
	}
	return ""
}
