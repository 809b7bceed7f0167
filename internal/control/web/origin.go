package web

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// sameOrigin refuses requests that another site makes, or that name another host.
func (s Settings) sameOrigin(next http.Handler) http.Handler {
	names := append([]string{"localhost"}, s.hosts...)
	own, err := os.Hostname()
	if err == nil && !s.address.Addr().IsLoopback() {
		names = append(names, canonicalHost(own), canonicalHost(own)+".local")
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		host := canonicalHost((&url.URL{Host: r.Host}).Hostname())
		switch {
		case !slices.Contains(names, host) && !s.isOwnAddress(host):
			http.Error(w, fmt.Sprintf("this controller does not answer to the name %.80q: add it to hosts under [web]", host), http.StatusForbidden)
		case isFromAnotherSite(r):
			http.Error(w, "requests from other sites are refused", http.StatusForbidden)
		case s.password == "" && isForwarded(r):
			http.Error(w, "behind a proxy the page needs a password", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func canonicalHost(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// isOwnAddress allows any IP address beyond loopback, since a router may have changed it. Only a name can be
// pointed at the controller by another site.
func (s Settings) isOwnAddress(host string) bool {
	ip, err := netip.ParseAddr(host)
	return err == nil && (ip.IsLoopback() || !s.address.Addr().IsLoopback())
}

// isFromAnotherSite lets a link lead to the page itself, which holds no data.
func isFromAnotherSite(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host) {
		return true
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followsLink := r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Mode") == "navigate"
	return (site == "cross-site" || site == "same-site") && !followsLink
}

func isForwarded(r *http.Request) bool {
	return r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Real-IP") != ""
}
