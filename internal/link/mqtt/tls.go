package mqtt

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

func (b Broker) tlsConfig(host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host}
	if b.CAFile != "" {
		text, err := os.ReadFile(b.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the CA file: %w", err)
		}
		trusted := x509.NewCertPool()
		if !trusted.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", b.CAFile)
		}
		// Go's own verification cannot pin, so verify takes its place.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			return verify(state.PeerCertificates, trusted, host)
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

// verify checks a broker's chain, dates and host name. A certificate that names no host
// passes only if it is pinned, which means that it is itself among the trusted ones.
func verify(presented []*x509.Certificate, trusted *x509.CertPool, host string) error {
	leaf := presented[0] // the handshake fails without one
	options := x509.VerifyOptions{Roots: trusted, Intermediates: x509.NewCertPool()}
	for _, certificate := range presented[1:] {
		options.Intermediates.AddCert(certificate)
	}
	chains, err := leaf.Verify(options)
	if err == nil {
		pinned := len(chains[0]) == 1
		if pinned && namesNoHost(leaf) {
			return nil
		}
		err = leaf.VerifyHostname(host)
	}
	if err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: presented, Err: err}
	}
	return nil
}

func namesNoHost(certificate *x509.Certificate) bool {
	return len(certificate.DNSNames) == 0 && len(certificate.IPAddresses) == 0
}

// withPinningAdvice adds how to pin a certificate to the error for one that names no host.
func withPinningAdvice(err error) error {
	var refusal *tls.CertificateVerificationError
	if !errors.As(err, &refusal) {
		return err
	}
	leaf := refusal.UnverifiedCertificates[0]
	if !namesNoHost(leaf) {
		return err
	}
	return fmt.Errorf("%w; if the certificate with the SHA-256 fingerprint %X is the broker's, pin it: save it as PEM, and name that file in ca_file or --ca-file",
		err, sha256.Sum256(leaf.Raw))
}
