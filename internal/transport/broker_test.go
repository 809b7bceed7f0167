package transport_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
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

	"github.com/edgerule/edgerule/internal/testbroker"
	"github.com/edgerule/edgerule/internal/transport"
)

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// selfSigned returns the files of a certificate for 127.0.0.1 that is its own authority.
func selfSigned(t *testing.T, name string) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))),
		writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
}

func dialError(t *testing.T, broker transport.Broker) error {
	session, err := transport.Dial(t.Context(), broker, nil, nil)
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
	must(t, dialError(t, transport.Broker{URL: url, CAFile: serverCert, CertFile: clientCert, KeyFile: clientKey}))
	if dialError(t, transport.Broker{URL: url, CAFile: serverCert}) == nil {
		t.Error("it connected without its certificate")
	}
	if err := dialError(t, transport.Broker{URL: url, CAFile: clientCert, CertFile: clientCert, KeyFile: clientKey}); err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("a broker that nobody vouches for gives %v", err)
	}
}

func TestWebSockets(t *testing.T) {
	t.Parallel()
	port := testbroker.FreePort(t)
	testbroker.Mosquitto(t, fmt.Sprintf("listener %d 127.0.0.1", port), "protocol websockets", "socket_domain ipv4")
	next(t, link(t, transport.Broker{URL: fmt.Sprintf("ws://127.0.0.1:%d/mqtt", port)}).connections)
}

func TestAPasswordComesFromAFileAndIsNeverLogged(t *testing.T) {
	t.Parallel()
	passwords := writeFile(t, "site:s3cret\n")
	if err := exec.Command("mosquitto_passwd", "-U", passwords).Run(); err != nil {
		t.Skip("mosquitto_passwd: ", err)
	}
	broker := testbroker.Mosquitto(t, "allow_anonymous false", "password_file "+passwords)
	must(t, dialError(t, transport.Broker{URL: broker.URL(), Username: "site", PasswordFile: writeFile(t, "s3cret\r\n")}))
	for password, want := range map[string]string{"s3cret": "connected", "s3cret2": "not Authorized"} {
		l := link(t, transport.Broker{URL: strings.Replace(broker.URL(), "//", "//site:"+password+"@", 1)})
		if line := next(t, l.logged); !strings.Contains(line, want) || strings.Contains(line, "s3cret") {
			t.Errorf("it logged %s", line)
		}
	}
}

func TestMistakesInTheSettingsAreNamed(t *testing.T) {
	for broker, cause := range map[transport.Broker]string{
		{URL: "http://127.0.0.1"}:                                            "must start with",
		{URL: "mqtt://site:s3cret%@127.0.0.1"}:                               "must be such as",
		{URL: "mqtt://site:1/s3cret@127.0.0.1"}:                              "must be such as",
		{URL: ""}:                                                            "must be such as",
		{URL: "127.0.0.1", CAFile: "ca.pem"}:                                 "mqtts://",
		{URL: "127.0.0.1", PasswordFile: writeFile(t, "s3cret")}:             "user name",
		{URL: "127.0.0.1", PasswordFile: filepath.Join(t.TempDir(), "none")}: "password file",
		{URL: "mqtts://127.0.0.1", CAFile: writeFile(t, "text")}:             "no PEM certificate",
		{URL: "mqtts://127.0.0.1", CertFile: "site.pem"}:                     "its key",
	} {
		if err := broker.Validate(); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gives %v, want %q", broker.URL, err, cause)
		}
	}
	if _, err := transport.NewPlain("site/#"); err == nil {
		t.Error("an id may hold a wildcard")
	}
}
