package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	mqtt "github.com/eclipse/paho.mqtt.golang"
)

// Broker says where a broker is and how to sign in. Its files are read at each
// connection, so a renewed password or certificate needs no restart.
type Broker struct {
	// URL is such as mqtt://host:1883, mqtts://host:8883 or wss://host/path.
	URL      string
	Username string
	// PasswordFile holds the password on one line.
	PasswordFile string
	// CAFile holds the certificates to trust in place of the system's. CertFile and KeyFile are the client's own. All are PEM.
	CAFile, CertFile, KeyFile string
}

var schemes = map[string]struct {
	port           string
	tls, websocket bool
}{
	"mqtt": {port: "1883"}, "tcp": {port: "1883"},
	"mqtts": {port: "8883", tls: true}, "ssl": {port: "8883", tls: true}, "tls": {port: "8883", tls: true},
	"ws": {port: "80", websocket: true}, "wss": {port: "443", tls: true, websocket: true},
}

// Validate checks the URL, and that the files can be read.
func (b Broker) Validate() error {
	_, err := b.resolve()
	return err
}

// String returns the URL without a user or password.
func (b Broker) String() string {
	address, err := b.parse()
	if err != nil {
		return "an invalid URL"
	}
	address.User = nil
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

func (b Broker) resolve() (e endpoint, err error) {
	if e.address, err = b.parse(); err != nil {
		return e, err
	}
	e.username = cmp.Or(b.Username, e.address.User.Username())
	e.password, _ = e.address.User.Password()
	e.address.User = nil
	if b.PasswordFile != "" {
		text, err := os.ReadFile(b.PasswordFile)
		if err != nil {
			return e, fmt.Errorf("the password file: %w", err)
		}
		if e.password = strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n"); e.username == "" {
			return e, errors.New("a password needs a user name")
		}
	}
	if schemes[e.address.Scheme].tls {
		e.tls, err = b.tlsConfig(e.address.Hostname())
	} else if b.CAFile+b.CertFile+b.KeyFile != "" {
		err = errors.New("certificates need a broker's URL that starts with mqtts:// or wss://")
	}
	return e, err
}

func (b Broker) tlsConfig(host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host}
	if b.CAFile != "" {
		text, err := os.ReadFile(b.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the CA file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", b.CAFile)
		}
	}
	if (b.CertFile == "") != (b.KeyFile == "") {
		return nil, errors.New("a client certificate needs both its file and its key's")
	}
	if b.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(b.CertFile, b.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the client certificate %s: %w", b.CertFile, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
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
