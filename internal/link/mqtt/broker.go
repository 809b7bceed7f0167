package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	mqtt "github.com/eclipse/paho.mqtt.golang"

	"github.com/edgerule/edgerule/internal/support/secretfile"
)

// Broker says where a broker is and how to sign in. Its files are read at each
// connection, so a renewed password or certificate needs no restart.
type Broker struct {
	// URL is such as mqtt://host:1883, mqtts://host:8883 or wss://host/path. One with a password is refused.
	URL      string
	Username string
	// PasswordFile holds the password on one line.
	PasswordFile string
	// CAFile holds the certificates to trust in place of the system's. If it holds the broker's own,
	// that one need not name a host. CertFile and KeyFile are the client's own. All are PEM.
	CAFile, CertFile, KeyFile string
}

var schemes = map[string]struct {
	port           string
	tls, websocket bool
}{
	"mqtt":  {port: "1883"},
	"tcp":   {port: "1883"},
	"mqtts": {port: "8883", tls: true},
	"ssl":   {port: "8883", tls: true},
	"tls":   {port: "8883", tls: true},
	"ws":    {port: "80", websocket: true},
	"wss":   {port: "443", tls: true, websocket: true},
}

// Validate checks the URL, and that the files can be read.
func (b Broker) Validate() error {
	_, err := b.resolve()
	return err
}

// String returns the URL without a user or a query, which may hold a token.
func (b Broker) String() string {
	address, err := b.parse()
	if err != nil {
		return "an invalid URL"
	}
	address.User = nil
	address.RawQuery = ""
	return address.String()
}

// parse never quotes the URL, which may hold a password.
func (b Broker) parse() (*url.URL, error) {
	text := strings.TrimSpace(b.URL)
	if !strings.Contains(text, "://") {
		text = "mqtt://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || strings.Contains(address.Path+address.RawQuery+address.Fragment, "@") {
		return nil, errors.New("the broker's URL must be such as mqtt://host:1883 or mqtts://host:8883")
	}
	_, hasPassword := address.User.Password()
	if hasPassword {
		return nil, errors.New("the broker's URL must hold no password, which others could read there: put it in a file, and name that in password_file or --password-file")
	}
	scheme, ok := schemes[address.Scheme]
	if !ok {
		return nil, fmt.Errorf("the broker's URL must start with mqtt://, mqtts://, ws:// or wss://, not %.10s://", address.Scheme)
	}
	address.Host = net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), scheme.port))
	return address, nil
}

// endpoint is a Broker with its files read.
type endpoint struct {
	address            *url.URL
	username, password string
	tls                *tls.Config
}

func (b Broker) resolve() (endpoint, error) {
	address, err := b.parse()
	if err != nil {
		return endpoint{}, err
	}
	e := endpoint{address: address, username: cmp.Or(b.Username, address.User.Username())}
	address.User = nil
	if b.PasswordFile != "" {
		e.password, err = readPassword(b.PasswordFile)
		if err != nil {
			return endpoint{}, err
		}
		if e.username == "" {
			return endpoint{}, errors.New("a password needs a user name")
		}
	}
	if schemes[address.Scheme].tls {
		e.tls, err = b.tlsConfig(address.Hostname())
	} else if b.CAFile+b.CertFile+b.KeyFile != "" {
		err = errors.New("certificates need a broker's URL that starts with mqtts:// or wss://")
	}
	return e, err
}

// readPassword keeps the path out of its error, since the password is often typed in its place.
func readPassword(path string) (string, error) {
	text, err := secretfile.Read(path)
	if err != nil {
		return "", fmt.Errorf("the password file cannot be read: %w; give the path of a file that holds the password", err)
	}
	return strings.TrimRight(text, "\r\n"), nil
}

func (e endpoint) dial(ctx context.Context) (net.Conn, error) {
	if schemes[e.address.Scheme].websocket {
		return mqtt.NewWebsocket(e.address.String(), e.tls, connectTimeout, nil, &mqtt.WebsocketOptions{})
	}
	dialer := &net.Dialer{Timeout: connectTimeout}
	if e.tls != nil {
		return (&tls.Dialer{NetDialer: dialer, Config: e.tls}).DialContext(ctx, "tcp", e.address.Host)
	}
	return dialer.DialContext(ctx, "tcp", e.address.Host)
}
