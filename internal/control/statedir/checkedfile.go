package statedir

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"

	"github.com/edgerule/edgerule/internal/support/atomicfile"
)

var errChecksum = errors.New("it does not match its checksum")

// checkedFile is a small JSON file with a checksum, since a flipped bit turns one digit into another.
type checkedFile struct {
	Content json.RawMessage `json:"content"`
	CRC32   uint32          `json:"crc32"`
}

func writeChecked(path string, content any) error {
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	text, err = json.Marshal(checkedFile{Content: text, CRC32: crc32.ChecksumIEEE(text)})
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(path, append(text, '\n'))
}

func readChecked(path string, content any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file checkedFile
	if json.Unmarshal(text, &file) != nil || crc32.ChecksumIEEE(file.Content) != file.CRC32 {
		return errChecksum
	}
	return json.Unmarshal(file.Content, content)
}
