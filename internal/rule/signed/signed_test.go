package signed_test

import (
	"bytes"
	"crypto/ed25519"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
)

func signedFile(t testing.TB) (signed.Keys, []byte) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	file, err := signed.Sign(key, signed.Order{Sites: []string{"site1"}}, simulate.Solver(t, simulate.PublishedPricesSpec))
	if err != nil {
		t.Fatal(err)
	}
	return signed.Keys{key.Public().(ed25519.PublicKey)}, file
}

func opens(keys signed.Keys, file []byte) bool {
	header, err := keys.Verify(file)
	if err == nil {
		_, err = header.Open(file)
	}
	return err == nil
}

func TestNoByteCanBeChangedOrCutOff(t *testing.T) {
	keys, file := signedFile(t)
	if !opens(keys, file) {
		t.Fatal("the file itself does not open")
	}
	for i := range file {
		changed := slices.Clone(file)
		changed[i] ^= 1 << (i % 8)
		if opens(keys, changed) || opens(keys, file[:i]) {
			t.Fatalf("it opens with byte %d changed, or cut there", i)
		}
	}
}

func FuzzSignedFile(f *testing.F) {
	keys, file := signedFile(f)
	f.Add(file)
	f.Fuzz(func(t *testing.T, other []byte) {
		if opens(keys, other) != bytes.Equal(other, file) {
			t.Error("another file opens")
		}
	})
}

func TestKeyFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	public, err := signed.GenerateKey(path)
	info, _ := os.Stat(path)
	if err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}
	if _, err := signed.GenerateKey(path); err == nil {
		t.Error("a key was replaced")
	}
	if private, err := signed.ReadPrivateKey(path); err != nil || !public.Equal(private.Public()) {
		t.Errorf("the private key does not go with the public one: %v", err)
	}
	secret, _ := os.ReadFile(path)
	text, _ := os.ReadFile(path + signed.PublicSuffix)
	one := string(text)
	for content, complaint := range map[string]string{
		"\ufeff" + strings.ReplaceAll(one, "\n", "\r\n") + "\n# the second\n" + strings.TrimSpace(one): "",
		one + string(secret): "private key",
		one + one[:60]:       "cut short",
		"":                   "no key",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		keys, err := signed.ReadKeys(path)
		if complaint == "" && (len(keys) != 2 || !public.Equal(keys[0])) || complaint != "" && (err == nil || !strings.Contains(err.Error(), complaint)) {
			t.Errorf("want %q, got %d keys and %v", complaint, len(keys), err)
		}
	}
}
