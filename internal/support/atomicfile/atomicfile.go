// Package atomicfile writes files atomically, so that a crash never leaves half a file.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2/maybe"
)

// Write replaces the file at path, or the one that it links to, with data.
// A device, a pipe or an open stream, such as /dev/stdout, is appended to.
func Write(path string, data []byte) error { return write(path, data, 0o644) }

// WritePrivate is Write for a file that only its owner may read.
func WritePrivate(path string, data []byte) error { return write(path, data, private) }

const private = 0o600

func write(path string, data []byte, mode fs.FileMode) error {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || openStream.MatchString(filepath.Clean(path))) {
		err = appendTo(path, data)
	} else {
		err = replace(path, data, mode)
	}
	var cause *fs.PathError
	if errors.As(err, &cause) {
		return fmt.Errorf("cannot write %s: %w", path, cause.Err) // the cause names a temporary file
	}
	return err
}

// openStream matches names that look like regular files once a shell has redirected them.
var openStream = regexp.MustCompile(`^/(dev/std(out|err)|(dev|proc/self)/fd/\d+)$`)

func replace(path string, data []byte, mode fs.FileMode) error {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		path = target
	}
	if mode == private {
		// The new file takes the old one's mode. This fails if there is none, or if the file system has no modes.
		_ = os.Chmod(path, private)
	}
	if err := maybe.WriteFile(path, data, mode); err != nil {
		return err
	}
	// Until its folder is synced, a power cut can undo the rename. Not every system can do that.
	folder, err := os.Open(filepath.Dir(path))
	if err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	return nil
}

func appendTo(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// WriteFrom replaces the file at path with what fill writes, unless fill fails.
func WriteFrom(path string, fill func(io.Writer) error) error {
	var content bytes.Buffer
	if err := fill(&content); err != nil {
		return err
	}
	return Write(path, content.Bytes())
}
