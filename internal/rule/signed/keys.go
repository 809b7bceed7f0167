package signed

import (
	"bytes"
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

const (
	privateBlock = "PRIVATE KEY"
	publicBlock  = "PUBLIC KEY"
	maxKeyBytes  = 64 << 10
	// PublicSuffix is what the name of a public key's file adds to the private one's.
	PublicSuffix = ".pub"
)

// Keys are the public keys that a controller trusts.
type Keys []ed25519.PublicKey

// Fingerprint names a key in messages.
func Fingerprint(key ed25519.PublicKey) string {
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:8])
}

// Fingerprints returns each key's.
func (k Keys) Fingerprints() []string {
	prints := make([]string, len(k))
	for i, key := range k {
		prints[i] = Fingerprint(key)
	}
	return prints
}

func (k Keys) contains(key ed25519.PublicKey) bool {
	return slices.ContainsFunc(k, func(trusted ed25519.PublicKey) bool { return trusted.Equal(key) })
}

// GenerateKey writes a new private key to path and its public key beside it. It replaces no file.
func GenerateKey(path string) (ed25519.PublicKey, error) {
	public, private, _ := ed25519.GenerateKey(nil) // the system's randomness cannot fail
	privateDER, privateErr := x509.MarshalPKCS8PrivateKey(private)
	publicDER, publicErr := x509.MarshalPKIXPublicKey(public)
	if err := cmp.Or(privateErr, publicErr); err != nil {
		return nil, err
	}
	if err := createPEM(path, privateBlock, privateDER, 0o600); err != nil {
		return nil, err
	}
	if err := createPEM(path+PublicSuffix, publicBlock, publicDER, 0o644); err != nil {
		os.Remove(path)
		return nil, err
	}
	return public, nil
}

func createPEM(path, kind string, der []byte, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and controllers may trust it: choose another name", path)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(pem.Encode(file, &pem.Block{Type: kind, Bytes: der}), file.Sync(), file.Close()); err != nil {
		os.Remove(path)
		return err
	}
	return nil
}

// ReadPrivateKey reads an ed25519 key in PKCS #8 PEM.
func ReadPrivateKey(path string) (ed25519.PrivateKey, error) {
	blocks, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	if blocks[0].Type == publicBlock {
		return nil, fmt.Errorf("%s is a public key, and signing takes the private one", path)
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(blocks[0].Bytes)
	key, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return nil, fmt.Errorf("%s is not an unencrypted ed25519 key in PKCS #8: edgerule keygen makes one", path)
	}
	return key, nil
}

// ReadKeys reads a file of one or more ed25519 public keys in PEM.
func ReadKeys(path string) (Keys, error) {
	blocks, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	var keys Keys
	for i, block := range blocks {
		if block.Type == privateBlock {
			return nil, fmt.Errorf("%s holds a private key, which must not be on a controller: use the file that ends in %s", path, PublicSuffix)
		}
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		key, ok := parsed.(ed25519.PublicKey)
		if !ok {
			return nil, fmt.Errorf("%s: entry %d is not an ed25519 public key", path, i+1)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func readPEM(path string) (blocks []*pem.Block, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxKeyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxKeyBytes {
		return nil, fmt.Errorf("%s is larger than a file of keys may be, which is %d KiB", path, maxKeyBytes>>10)
	}
	text = bytes.ReplaceAll(text, []byte("\ufeff"), nil)
	rest := text
	for {
		var block *pem.Block
		block, rest = pem.Decode(rest)
		if block == nil {
			break
		}
		blocks = append(blocks, block)
	}
	begun := bytes.Count(text, []byte("-----BEGIN"))
	switch {
	case begun == 0:
		return nil, fmt.Errorf("%s holds no key: one starts with -----BEGIN, as edgerule keygen writes it", path)
	case begun != len(blocks): // the decoder skips what it cannot read
		return nil, fmt.Errorf("%s holds a key that is damaged or cut short", path)
	}
	return blocks, nil
}
