package mqtt_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/testkit/testbroker"
)

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// selfSigned returns the files of a certificate for 127.0.0.1 that is its own authority.
func selfSigned(t *testing.T, name string) (certFile, keyFile string) {
	return issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, nil)
}

// issue returns the files of a certificate, which signs itself if it has no authority.
func issue(t *testing.T, template *x509.Certificate, authority *tls.Certificate) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template.IsCA = true
	template.BasicConstraintsValid = true
	template.NotBefore = time.Now().Add(-time.Hour)
	if template.NotAfter.IsZero() {
		template.NotAfter = time.Now().Add(time.Hour)
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, &key.PublicKey, authority.PrivateKey)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))),
		writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
}

func dialError(t *testing.T, broker mqtt.Broker) error {
	session, err := mqtt.Dial(t.Context(), broker, nil, nil)
	if err == nil {
		session.Close()
	}
	return err
}

func TestTLSWithAClientCertificate(t *testing.T) {
	t.Parallel()
	serverCert, serverKey := selfSigned(t, "broker")
	clientCert, clientKey := selfSigned(t, "site")
	broker := testbroker.Mosquitto(t, "certfile "+serverCert, "keyfile "+serverKey, "cafile "+clientCert, "require_certificate true")
	url := fmt.Sprint("mqtts://127.0.0.1:", broker.Port)
	must(t, dialError(t, mqtt.Broker{URL: url, CAFile: serverCert, CertFile: clientCert, KeyFile: clientKey}))
	if dialError(t, mqtt.Broker{URL: url, CAFile: serverCert}) == nil {
		t.Error("it connected without its certificate")
	}
	if err := dialError(t, mqtt.Broker{URL: url, CAFile: clientCert, CertFile: clientCert, KeyFile: clientKey}); err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("a broker that nobody vouches for gives %v", err)
	}
}

func TestOnlyAPinnedCertificateMayNameNoHost(t *testing.T) {
	t.Parallel()
	venus := pkix.Name{CommonName: "venus.local"}
	pinned, pinnedKey := issue(t, &x509.Certificate{Subject: venus}, nil)
	authority, err := tls.LoadX509KeyPair(pinned, pinnedKey)
	must(t, err)
	lookalike, lookalikeKey := issue(t, &x509.Certificate{Subject: venus}, nil)
	expired, expiredKey := issue(t, &x509.Certificate{Subject: venus, NotAfter: time.Now().Add(-time.Minute)}, nil)
	elsewhere, elsewhereKey := issue(t, &x509.Certificate{Subject: venus, DNSNames: []string{"other.example"}}, nil)
	signed, signedKey := issue(t, &x509.Certificate{Subject: pkix.Name{CommonName: "signed"}}, &authority)
	named, namedKey := issue(t, &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, &authority)
	for name, c := range map[string]struct{ cert, key, trusted, refusal string }{
		"pinned":                    {pinned, pinnedKey, pinned, ""},
		"signed, with its host":     {named, namedKey, pinned, ""},
		"not pinned":                {pinned, pinnedKey, "", "pin it"},
		"another of the same name":  {lookalike, lookalikeKey, pinned, "unknown authority"},
		"signed, without a host":    {signed, signedKey, pinned, "IP SANs"},
		"pinned, and expired":       {expired, expiredKey, expired, "expired"},
		"pinned, with another host": {elsewhere, elsewhereKey, elsewhere, "IP SANs"},
	} {
		broker := testbroker.Mosquitto(t, "certfile "+c.cert, "keyfile "+c.key)
		err := dialError(t, mqtt.Broker{URL: fmt.Sprint("mqtts://127.0.0.1:", broker.Port), CAFile: c.trusted})
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
}

func TestWebSockets(t *testing.T) {
	t.Parallel()
	port := testbroker.FreePort(t)
	testbroker.Mosquitto(t, fmt.Sprintf("listener %d 127.0.0.1", port), "protocol websockets", "socket_domain ipv4")
	next(t, link(t, mqtt.Broker{URL: fmt.Sprintf("ws://127.0.0.1:%d/mqtt", port)}).connections)
}

func TestAPasswordComesFromAFileAndIsNeverLogged(t *testing.T) {
	t.Parallel()
	passwords := writeFile(t, "site:s3cret\n")
	if err := exec.Command("mosquitto_passwd", "-U", passwords).Run(); err != nil {
		t.Skip("mosquitto_passwd: ", err)
	}
	broker := testbroker.Mosquitto(t, "allow_anonymous false", "password_file "+passwords)
	must(t, dialError(t, mqtt.Broker{URL: broker.URL(), Username: "site", PasswordFile: writeFile(t, "s3cret\r\n")}))
	for password, want := range map[string]string{"s3cret": "connected", "s3cret2": "not Authorized"} {
		l := link(t, mqtt.Broker{URL: strings.Replace(broker.URL(), "//", "//site@", 1), PasswordFile: writeFile(t, password)})
		if line := next(t, l.logged); !strings.Contains(line, want) || strings.Contains(line, "s3cret") {
			t.Errorf("it logged %s", line)
		}
	}
}

func TestMistakesInTheSettingsAreNamed(t *testing.T) {
	for broker, cause := range map[mqtt.Broker]string{
		{URL: "http://127.0.0.1"}:                                              "must start with",
		{URL: "mqtt://site:s3cret%@127.0.0.1"}:                                 "must be such as",
		{URL: "mqtt://site:1/s3cret@127.0.0.1"}:                                "must be such as",
		{URL: "mqtt://site:s3cret@127.0.0.1"}:                                  "must hold no password",
		{URL: "site:s3cret@127.0.0.1"}:                                         "must hold no password",
		{URL: ""}:                                                              "must be such as",
		{URL: "127.0.0.1", CAFile: "ca.pem"}:                                   "mqtts://",
		{URL: "127.0.0.1", PasswordFile: writeFile(t, "s3cret")}:               "user name",
		{URL: "127.0.0.1", PasswordFile: filepath.Join(t.TempDir(), "s3cret")}: "password file",
		{URL: "mqtts://127.0.0.1", CAFile: writeFile(t, "text")}:               "no PEM certificate",
		{URL: "mqtts://127.0.0.1", CertFile: "site.pem"}:                       "its key",
	} {
		if err := broker.Validate(); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gives %v, want %q", broker.URL, err, cause)
		}
	}
	if _, err := mqtt.NewPlain("site/#"); err == nil {
		t.Error("an id may hold a wildcard")
	}
}
