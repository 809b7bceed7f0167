package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	sessionLife = 90 * 24 * time.Hour
	// All clients together get firstGuesses at the password, and then one for each guessInterval.
	// The token is too long to guess, so it works meanwhile, as sessions do.
	firstGuesses  = 10
	guessInterval = 30 * time.Second
	maxBodyBytes  = 4 << 10
)

// access says who may look and who may change. A browser keeps a session and sends it as a
// bearer token. It is no cookie, since a cookie would also go to every other port of the host.
type access struct {
	token, password string
	now             func() time.Time

	mutex   sync.Mutex
	guesses *rate.Limiter
}

func newAccess(token, password string) *access {
	return &access{token: token, password: password, now: time.Now, guesses: rate.NewLimiter(rate.Every(guessInterval), firstGuesses)}
}

// session is signed with both secrets, so it outlasts a restart and ends when either changes.
func (a *access) session(expiry int64) string {
	mac := hmac.New(sha256.New, []byte(a.token))
	fmt.Fprintf(mac, "%d %s", expiry, a.password)
	return strconv.FormatInt(expiry, 10) + "." + hex.EncodeToString(mac.Sum(nil))
}

func sameSecret(a, b string) bool {
	hashA := sha256.Sum256([]byte(a))
	hashB := sha256.Sum256([]byte(b))
	return hmac.Equal(hashA[:], hashB[:])
}

func (a *access) signedIn(r *http.Request) bool {
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	expiryText, _, _ := strings.Cut(bearer, ".")
	expiry, _ := strconv.ParseInt(expiryText, 10, 64)
	return sameSecret(bearer, a.token) || a.now().Unix() < expiry && sameSecret(bearer, a.session(expiry))
}

func (a *access) toLook(next http.HandlerFunc) http.HandlerFunc {
	if a.password == "" {
		return next
	}
	return a.toChange(next)
}

func (a *access) toChange(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !a.signedIn(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "sign in, or send the token as Authorization: Bearer", http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

// signIn answers the password or the token with a session.
func (a *access) signIn(w http.ResponseWriter, r *http.Request) {
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	right, tried := a.guess(strings.TrimSpace(string(body)))
	switch {
	case !tried:
		w.Header().Set("Retry-After", strconv.Itoa(int(guessInterval.Seconds())))
		http.Error(w, "there were too many wrong guesses: wait half a minute", http.StatusTooManyRequests)
	case !right && a.password == "":
		http.Error(w, "that is not the token", http.StatusUnauthorized)
	case !right:
		http.Error(w, "that is not the password", http.StatusUnauthorized)
	default:
		fmt.Fprint(w, a.session(a.now().Add(sessionLife).Unix()))
	}
}

func (a *access) guess(secret string) (right, tried bool) {
	if sameSecret(secret, a.token) {
		return true, true
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	now := a.now()
	if a.guesses.TokensAt(now) < 1 {
		return false, false
	}
	right = a.password != "" && sameSecret(secret, a.password)
	if !right {
		a.guesses.AllowN(now, 1)
	}
	return right, true
}

// readBody has answered the request if it returns false.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		http.Error(w, fmt.Sprintf("the request must arrive whole, and have at most %d bytes", maxBodyBytes), http.StatusBadRequest)
	}
	return body, err == nil
}
