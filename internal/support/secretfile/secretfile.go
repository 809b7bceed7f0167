// Package secretfile reads a file that holds a password or a token.
package secretfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is the longest password that MQTT carries.
const maxBytes = 65535

// Read returns a file's text, which is in UTF-16 if PowerShell wrote it.
// Its errors leave out the path, since the secret is often typed in its place.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return "", withoutPath(err)
	}
	if len(text) > maxBytes {
		return "", fmt.Errorf("it is longer than %d bytes", maxBytes)
	}
	return string(text), nil
}

func withoutPath(err error) error { return cmp.Or(errors.Unwrap(err), err) }
