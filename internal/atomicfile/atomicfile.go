// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/google/renameio/v2/maybe"
)

// Write replaces the file at path with data. A device or pipe, such as /dev/stdout, is written in place.
func Write(path string, data []byte) error {
	write := maybe.WriteFile
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		write = os.WriteFile
	}
	err := write(path, data, 0o644)
	if cause := (*fs.PathError)(nil); errors.As(err, &cause) {
		return fmt.Errorf("cannot write %s: %w", path, cause.Err) // the cause names a temporary file
	}
	return err
}

// WriteFrom replaces the file at path with what fill writes, unless fill fails.
func WriteFrom(path string, fill func(io.Writer) error) error {
	var content bytes.Buffer
	if err := fill(&content); err != nil {
		return err
	}
	return Write(path, content.Bytes())
}
