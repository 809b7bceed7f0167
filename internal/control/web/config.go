package web

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/secretfile"
)

const (
	loopback = "127.0.0.1"

	shortestPassword = 8
	longestPassword  = 256
)

var hostName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,253}$`)

// Config is the [web] section. The page is off without an address.
type Config struct {
	Address      string `toml:"address"`
	PasswordFile string `toml:"password_file"`
	CertFile     string `toml:"cert_file"`
	KeyFile      string `toml:"key_file"`
	// Hosts are further names by which browsers may ask for the page.
	Hosts []string `toml:"hosts"`
}

// Settings is a checked Config, with its files read.
type Settings struct {
	address  netip.AddrPort
	password string
	hosts    []string
	// tls is nil for plain HTTP.
	tls *tls.Config
}

// Load checks the section and reads its files.
func (c Config) Load() (Settings, error) {
	address, err := parseAddress(c.Address)
	if err != nil {
		return Settings{}, err
	}
	s := Settings{address: address}
	for _, host := range c.Hosts {
		if !hostName.MatchString(host) {
			return s, spec.Invalid("web.hosts", `takes names without a scheme or a port, such as "battery.example.org", not %.40q`, host)
		}
		s.hosts = append(s.hosts, canonicalHost(host))
	}
	const needsPassword = "opens the page to other machines, which needs a password: put one in a file, and give it as --web-password-file or web.password_file"
	switch {
	case c.PasswordFile != "":
		s.password, err = readPassword(c.PasswordFile)
		if err != nil {
			return s, spec.Invalid("web.password_file", "cannot be used: %v", err)
		}
	case !address.Addr().IsLoopback():
		return s, spec.Invalid("web.address", needsPassword)
	case len(c.Hosts) > 0:
		return s, spec.Invalid("web.hosts", needsPassword)
	}
	s.tls, err = c.loadTLS()
	return s, err
}

// parseAddress takes a port alone to be on loopback.
func parseAddress(text string) (netip.AddrPort, error) {
	if text == "" {
		return netip.AddrPort{}, spec.Invalid("web.address", "is missing")
	}
	host, portText, err := net.SplitHostPort(text)
	if err != nil {
		portText = text
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = loopback
	}
	ip, hostErr := netip.ParseAddr(host)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if cmp.Or(hostErr, portErr) != nil {
		return netip.AddrPort{}, spec.Invalid("web.address", `must be a port, or an IP address with a port, such as ":8080" or "0.0.0.0:8080", not %.40q`, text)
	}
	return netip.AddrPortFrom(ip.Unmap(), uint16(port)), nil
}

// readPassword keeps the path out of its errors, since the password is often typed in its place.
func readPassword(path string) (string, error) {
	text, err := secretfile.Read(path)
	if err != nil {
		return "", fmt.Errorf("%w; give the path of a file that holds the password", err)
	}
	password := strings.TrimSpace(text)
	length := utf8.RuneCountInString(password)
	switch {
	case !utf8.ValidString(password) || strings.ContainsFunc(password, unicode.IsControl):
		return "", errors.New("the file must hold one line of UTF-8 text")
	case length < shortestPassword || length > longestPassword:
		return "", fmt.Errorf("the password must have %d to %d characters", shortestPassword, longestPassword)
	}
	return password, nil
}

// loadTLS reads the certificate at each handshake, so that renewing it needs no restart.
func (c Config) loadTLS() (*tls.Config, error) {
	switch {
	case c.CertFile == "" && c.KeyFile == "":
		return nil, nil
	case c.CertFile == "":
		return nil, spec.Invalid("web.cert_file", "is missing, and key_file needs it")
	case c.KeyFile == "":
		return nil, spec.Invalid("web.key_file", "is missing, and cert_file needs it")
	}
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		return &certificate, err
	}
	if _, err := load(nil); err != nil {
		return nil, spec.Invalid("web.cert_file", "and key_file cannot be used: %v", err)
	}
	return &tls.Config{GetCertificate: load}, nil
}

// String says where the page is, and who may see it.
func (s Settings) String() string {
	if s.password == "" {
		return s.url(s.address.Port()) + ", for this machine only"
	}
	return s.url(s.address.Port()) + ", with a password"
}

func (s Settings) url(port uint16) string {
	scheme := "http://"
	if s.tls != nil {
		scheme = "https://"
	}
	return scheme + netip.AddrPortFrom(s.address.Addr(), port).String() + "/"
}
