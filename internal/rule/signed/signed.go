// Package signed holds ed25519 keys and the signed file, which orders controllers to run a model.
//
// The file is three lines and then the model's bytes: the format with its version, the
// Order as JSON, and the signer's public key with its signature of the first two lines.
package signed

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/edgerule/edgerule/internal/rule/model"
)

const (
	magic   = "edgerule-signed "
	version = 1
	// MaxHeaderBytes bounds the three lines.
	MaxHeaderBytes = 16 << 10
	// MaxModelBytes bounds what follows them.
	MaxModelBytes = 32 << 20
)

var (
	// ErrUnsigned is the error for a file that is not a signed one at all.
	ErrUnsigned = errors.New("the file is not signed: run edgerule sign")

	errHeaderCut     = errors.New("the file is truncated: its signature is not whole")
	errHeaderAltered = errors.New("the file was altered: its signature does not match")
)

// Order is the signed instruction to a controller.
type Order struct {
	// SignedAt puts orders in sequence: a controller obeys only one that is later than its last.
	SignedAt time.Time `json:"signed_at"`
	// Sites are the ids of the controllers that may obey; none means any.
	Sites []string `json:"sites,omitempty"`
	// SiteChanged skips the check that the new model describes the same site as the running one.
	SiteChanged bool `json:"site_changed,omitempty"`
	// Rollback asks for the model before the running one. No model follows such an order.
	Rollback bool `json:"rollback,omitempty"`

	// Sign fills in these.
	Model  string `json:"model,omitempty"`
	Bytes  int    `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// Sign returns the signed file for order. For a rollback, m is nil.
func Sign(key ed25519.PrivateKey, order Order, m *model.Model) ([]byte, error) {
	var body []byte
	if m != nil {
		body = m.Bytes()
		order.Model = m.ID()
	}
	if len(body) > MaxModelBytes {
		return nil, fmt.Errorf("the model is larger than the %d MiB that a controller takes over the network", MaxModelBytes>>20)
	}
	order.SignedAt = order.SignedAt.UTC()
	order.Bytes = len(body)
	order.SHA256 = digest(body)
	text, err := json.Marshal(order)
	if err != nil {
		return nil, err
	}
	file := fmt.Appendf(nil, "%s%d\n%s\n", magic, version, text)
	signature := append(key.Public().(ed25519.PublicKey), ed25519.Sign(key, file)...)
	file = append(base64.StdEncoding.AppendEncode(file, signature), '\n')
	if len(file) > MaxHeaderBytes {
		return nil, fmt.Errorf("the ids of the sites take more than %d KiB: sign for fewer at a time", MaxHeaderBytes>>10)
	}
	return append(file, body...), nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Is reports whether data starts as a signed file does.
func Is(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Header is the start of a signed file, with a good signature by a trusted key.
type Header struct {
	Order
	// Key is the signer's fingerprint.
	Key    string
	length int
}

// Verify checks the start of a signed file. It parses nothing that a trusted key has not signed.
func (k Keys) Verify(start []byte) (Header, error) {
	if len(k) == 0 {
		return Header{}, errors.New("the controller trusts no key, and so takes no model over the network: start it with --trusted-keys")
	}
	if !Is(start) {
		return Header{}, ErrUnsigned
	}
	lines := bytes.SplitAfterN(start[:min(len(start), MaxHeaderBytes)], []byte("\n"), 4)
	stated, _ := strconv.Atoi(string(bytes.TrimSpace(lines[0][len(magic):])))
	if stated > version {
		return Header{}, fmt.Errorf("the signed file is newer than this program: its format is version %d, and this reads up to %d", stated, version)
	}
	if len(lines) < 4 {
		return Header{}, errHeaderCut
	}
	covered := len(lines[0]) + len(lines[1])
	signature, err := base64.StdEncoding.Strict().DecodeString(string(lines[2]))
	if err != nil || len(signature) != ed25519.PublicKeySize+ed25519.SignatureSize || bytes.ContainsRune(lines[2], '\r') { // the decoder skips those
		return Header{}, errHeaderAltered
	}
	key := ed25519.PublicKey(signature[:ed25519.PublicKeySize])
	if !ed25519.Verify(key, start[:covered], signature[ed25519.PublicKeySize:]) {
		return Header{}, errHeaderAltered
	}
	header := Header{Key: Fingerprint(key), length: covered + len(lines[2])}
	if !k.contains(key) {
		return Header{}, fmt.Errorf("the file is signed by the key %s, which the controller does not trust", header.Key)
	}
	if json.Unmarshal(lines[1], &header.Order) != nil || header.Bytes < 0 || header.Bytes > MaxModelBytes {
		return Header{}, errors.New("the signed order cannot be read")
	}
	return header, nil
}

// CheckSize returns an error unless the whole file, of size bytes, is as long as was signed.
func (h Header) CheckSize(size int) error {
	want := h.length + h.Bytes
	switch {
	case size < want:
		return fmt.Errorf("the file is truncated: it has %d of its %d bytes", size, want)
	case size > want:
		return fmt.Errorf("the file was altered: it has %d bytes, and %d were signed", size, want)
	}
	return nil
}

// Open returns the model in the file that h is the start of, or nil for a rollback.
func (h Header) Open(file []byte) (*model.Model, error) {
	if err := h.CheckSize(len(file)); err != nil {
		return nil, err
	}
	if digest(file[h.length:]) != h.SHA256 {
		return nil, errors.New("the file was altered: its model is not the one that was signed")
	}
	if h.Rollback {
		return nil, nil
	}
	return model.Parse(file[h.length:])
}
