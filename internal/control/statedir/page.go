package statedir

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/edgerule/edgerule/internal/support/atomicfile"
)

// The live page's files. Any goroutine may use them.
const (
	savingsFile = "savings.json"
	tokenFile   = "web-token"
	// A shorter token could be guessed.
	shortestToken = 20
)

// ReadSavings leaves savings as they are if there is no file. It sets a damaged file aside, and says so.
func ReadSavings(dir string, savings any) error {
	path := filepath.Join(dir, savingsFile)
	err := readChecked(path, savings)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if errors.Is(err, errChecksum) {
		return errors.Join(ErrSetAside, os.Rename(path, path+".damaged"))
	}
	return err
}

// ErrSetAside says that a damaged file is out of the way, so that a new one can be written.
var ErrSetAside = errors.New(savingsFile + " was damaged, and is kept as " + savingsFile + ".damaged")

// WriteSavings replaces the file whole.
func WriteSavings(dir string, savings any) error {
	return writeChecked(filepath.Join(dir, savingsFile), savings)
}

// TokenPath returns the file that holds the live page's token.
func TokenPath(dir string) string { return filepath.Join(dir, tokenFile) }

// Token returns the live page's token, and makes one if there is none. With an error, the token is in no file.
func Token(dir string) (string, error) {
	text, _ := os.ReadFile(TokenPath(dir))
	token := strings.TrimSpace(string(text))
	if len(token) >= shortestToken {
		return token, nil
	}
	token = rand.Text()
	return token, atomicfile.WritePrivate(TokenPath(dir), []byte(token+"\n"))
}
