package source

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/safetext"
	"github.com/edgerule/edgerule/internal/support/secretfile"
)

const (
	maxTokenBytes = 8 << 10
	// maxTextRunes is how much of a message is kept, since it may quote a reply. Energy-Charts' longest licence fits.
	maxTextRunes = 450
)

// ReadToken reads a file that holds a token. Its errors leave out the path, since the token is often typed in its place.
func ReadToken(path string) (string, error) {
	text, err := secretfile.Read(path)
	if err != nil {
		return "", spec.Invalid("token_file", "cannot be read: %v; give the path of a file that holds the token", err)
	}
	token := strings.Trim(strings.TrimSpace(text), `"'`)
	isOdd := func(r rune) bool { return r <= ' ' || r > '~' }
	if token == "" || len(text) > maxTokenBytes || strings.ContainsFunc(token, isOdd) {
		return "", spec.Invalid("token_file", "must hold the token alone, on one line")
	}
	return token, nil
}

// Redact hides secrets in a text, and then makes it one short line. So cut nothing from a text before this.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		quoted := fmt.Sprintf("%q", secret)
		for _, form := range []string{secret, url.QueryEscape(secret), url.PathEscape(secret), quoted[1 : len(quoted)-1]} {
			text = strings.ReplaceAll(text, form, "***")
		}
	}
	return strings.Join(strings.Fields(safetext.Line(fmt.Sprintf("%.*s", maxTextRunes, text))), " ")
}

// ParseURL checks the address of a service. Its errors never quote it, since it may hold a key.
func ParseURL(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, spec.Invalid("url", "must start with https:// or http://, and name a host")
	case address.User != nil:
		return nil, spec.Invalid("url", "must hold no user or password, which others could read there: put a token in a file")
	}
	return address, nil
}

// secretsIn returns the parts of an address that are long enough to be a key.
func secretsIn(address *url.URL) (secrets []string) {
	const shortestKey = 12
	parts := strings.Split(address.Path, "/")
	for _, values := range address.Query() {
		parts = append(parts, values...)
	}
	for _, part := range parts {
		if len(part) >= shortestKey {
			secrets = append(secrets, part)
		}
	}
	return secrets
}
