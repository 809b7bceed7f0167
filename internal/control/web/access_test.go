package web

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control/statedir"
)

const reservePath = "api/set/reserve_percent"

func TestAddressesAndPasswords(t *testing.T) {
	good := writeFile(t, password)
	for _, c := range []struct {
		config Config
		want   string
	}{
		{Config{Address: ":8080"}, "http://127.0.0.1:8080/, for this machine only"},
		{Config{Address: "8080"}, "http://127.0.0.1:8080/"},
		{Config{Address: "localhost:8080"}, "http://127.0.0.1:8080/"},
		{Config{Address: "[::1]:8080"}, "http://[::1]:8080/"},
		{Config{Address: "0.0.0.0:8080", PasswordFile: good}, "http://0.0.0.0:8080/, with a password"},
		{Config{Address: "0.0.0.0:8080"}, "needs a password"},
		{Config{Address: "[::]:8080"}, "needs a password"},
		{Config{Address: "192.0.2.1:8080"}, "needs a password"},
		{Config{Address: ":8080", Hosts: []string{"battery.example"}}, "needs a password"},
		{Config{Address: ":8080", Hosts: []string{"https://battery.example"}}, "without a scheme"},
		{Config{Address: "http://localhost:8080"}, "must be a port"},
		{Config{Address: "127.0.0.1"}, "must be a port"},
		{Config{Address: ":70000"}, "must be a port"},
		{Config{PasswordFile: good}, "web.address is missing"},
		{Config{Address: ":8080", PasswordFile: writeFile(t, "\n")}, "8 to 256 characters"},
		{Config{Address: ":8080", PasswordFile: writeFile(t, "first line\nsecond line")}, "one line"},
		{Config{Address: ":8080", PasswordFile: password}, "give the path of a file"},
		{Config{Address: ":8080", CertFile: good}, "web.key_file is missing"},
		{Config{Address: ":8080", CertFile: good, KeyFile: good}, "cannot be used"},
	} {
		settings, err := c.config.Load()
		got := settings.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, password) {
			t.Errorf("%+v: got %q, want %q", c.config, got, c.want)
		}
	}
}

func TestAChangeNeedsTheTokenOnLoopbackToo(t *testing.T) {
	rig := newMarket(t)
	s := serve(t, rig, Config{})
	s.expect(http.StatusOK, "GET", "api/live", "")
	s.expect(http.StatusUnauthorized, "POST", reservePath, "40")
	s.expect(http.StatusUnauthorized, "POST", reservePath, "40", bearer("")...)
	s.expect(http.StatusUnauthorized, "POST", reservePath, "40", bearer("9999999999.00")...)
	s.expect(http.StatusUnauthorized, "POST", "api/session", "")
	var live liveReply
	s.get("api/live", &live)
	if live.Status.ReservePercent != 0 {
		t.Fatal("a refused request set the reserve")
	}

	s.expect(http.StatusNoContent, "POST", reservePath, "40", bearer(s.token)...)
	s.get("api/live", &live)
	if live.Status.ReservePercent != 40 {
		t.Errorf("the reserve is %v", live.Status.ReservePercent)
	}
	cause := s.expect(http.StatusUnprocessableEntity, "POST", reservePath, "140", bearer(s.token)...)
	if !strings.Contains(cause, "a reserve is from 0 to 100") {
		t.Errorf("the cause is %q", cause)
	}
	s.expect(http.StatusBadRequest, "POST", reservePath, strings.Repeat(" ", maxBodyBytes)+"1", bearer(s.token)...)
	s.expect(http.StatusUnprocessableEntity, "POST", "api/set/%2E%2E%2Fin%2Fsoc", "1", bearer(s.token)...)

	info, err := os.Stat(statedir.TokenPath(rig.Options.StateDir))
	must(t, err)
	if info.Mode().Perm()&0o077 != 0 {
		t.Errorf("the token's file has the mode %v", info.Mode())
	}
}

func TestAPasswordGuardsAllData(t *testing.T) {
	rig := newMarket(t)
	config := Config{PasswordFile: writeFile(t, "\ufeff"+password+"\r\n")}
	s := serve(t, rig, config)
	s.expect(http.StatusOK, "GET", "", "")
	for _, path := range []string{"api/live", "api/history", "api/order", "api/order.csv"} {
		s.expect(http.StatusUnauthorized, "GET", path, "")
		s.expect(http.StatusUnauthorized, "GET", path, "", bearer(password)...) // or guesses would have no limit
	}
	session := s.expect(http.StatusOK, "POST", "api/session", password)
	s.expect(http.StatusNoContent, "POST", reservePath, "40", bearer(session)...)
	s.expect(http.StatusUnauthorized, "GET", "api/live", "", bearer(s.access.session(time.Now().Unix()-1))...)

	s.stop()
	rig.Start()
	s = serve(t, rig, config)
	s.expect(http.StatusOK, "GET", "api/live", "", bearer(session)...)

	s.stop()
	rig.Start()
	s = serve(t, rig, Config{PasswordFile: writeFile(t, "another password")})
	s.expect(http.StatusUnauthorized, "GET", "api/live", "", bearer(session)...)
}

func TestGuessesAreLimited(t *testing.T) {
	now := time.Now()
	a := newAccess("the token", password)
	a.now = func() time.Time { return now }
	expect := func(secret string, want int) {
		t.Helper()
		reply := httptest.NewRecorder()
		a.signIn(reply, httptest.NewRequest("POST", "/api/session", strings.NewReader(secret)))
		if reply.Code != want {
			t.Fatalf("%q: got %d, want %d", secret, reply.Code, want)
		}
	}
	for range firstGuesses {
		expect(password, http.StatusOK)
		expect("wrong", http.StatusUnauthorized)
	}
	expect("wrong", http.StatusTooManyRequests)
	expect(password, http.StatusTooManyRequests)
	expect("the token", http.StatusOK)
	now = now.Add(guessInterval + time.Second)
	expect(password, http.StatusOK)
}

func TestOtherSitesAndHostsAreRefused(t *testing.T) {
	s := serve(t, newMarket(t), Config{})
	own := strings.TrimSuffix(s.URL(), "/")
	for _, headers := range [][]string{
		{"Host", "other.example"},
		{"Host", "localhost.other.example:8080"},
		{"Host", "192.0.2.1"},
		{"Origin", "http://other.example"},
		{"Origin", "http://127.0.0.1:1"},
		{"Origin", "null"},
		{"Sec-Fetch-Site", "cross-site"},
		{"Sec-Fetch-Site", "same-site"},
		{"X-Forwarded-For", "192.0.2.1"},
	} {
		headers = append(headers, bearer(s.token)...)
		s.expect(http.StatusForbidden, "GET", "api/live", "", headers...)
		s.expect(http.StatusForbidden, "POST", reservePath, "40", headers...)
	}
	s.expect(http.StatusOK, "GET", "api/live", "", "Origin", own, "Sec-Fetch-Site", "same-origin")
	s.expect(http.StatusOK, "GET", "api/live", "", "Host", "LocalHost:9000")
	s.expect(http.StatusOK, "GET", "", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate")

	proxied := serve(t, newMarket(t), Config{PasswordFile: writeFile(t, password), Hosts: []string{"Battery.Example"}})
	proxied.expect(http.StatusNoContent, "POST", reservePath, "40",
		append(bearer(proxied.token), "Host", "battery.example", "Origin", "https://battery.example", "X-Forwarded-For", "192.0.2.1")...)
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	pair := donor.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	must(t, err)
	s := serve(t, newMarket(t), Config{
		CertFile: writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))),
		KeyFile:  writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
	})
	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	if !strings.HasPrefix(s.URL(), "https://") {
		t.Fatalf("the page is at %s", s.URL())
	}
	s.expect(http.StatusOK, "GET", "api/live", "")
}

func TestStalledClientsHoldUpNeitherControlNorOthers(t *testing.T) {
	rig := newMarket(t)
	s := serve(t, rig, Config{})
	var first net.Conn
	for i := range 3 * maxPageConnections {
		conn, err := net.Dial("tcp", s.listener.Addr().String())
		must(t, err)
		defer conn.Close()
		switch i % 3 {
		case 0: // it never ends its request
			fmt.Fprint(conn, "GET /api/live HTTP/1.1\r\n")
		case 1: // it never ends its body
			fmt.Fprintf(conn, "POST /%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: 9\r\n\r\n", reservePath, s.token)
		default: // it never reads
			fmt.Fprint(conn, strings.Repeat("GET /api/history HTTP/1.1\r\nHost: localhost\r\n\r\n", 20))
		}
		if i == 0 {
			first = conn
		}
	}
	s.expect(http.StatusNoContent, "POST", "api/set/override", `{"power_w": -1234, "duration_s": 60}`, bearer(s.token)...)
	s.expect(http.StatusOK, "GET", "api/live", "")
	if rig.Setpoint().PowerW != -1234 {
		t.Errorf("the setpoint is %+v", rig.Setpoint())
	}
	must(t, first.SetReadDeadline(time.Now().Add(transferTimeout/2)))
	_, err := first.Read(make([]byte, 1))
	if err == nil || os.IsTimeout(err) {
		t.Errorf("the oldest connection is still open: %v", err)
	}
}
