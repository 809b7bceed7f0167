package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/support/cli"
)

// The limits of one request: on a device, and for edgerule fetch.
const (
	maxLiveBytes = 2 << 20
	liveTimeout  = 30 * time.Second
	liveWait     = 65 * time.Second

	maxHistoryBytes = 64 << 20
	historyTimeout  = 2 * time.Minute
	historyWait     = 11 * time.Minute

	maxPages = 50
)

// transport keeps no connections, since a device's requests are minutes apart.
var transport http.RoundTripper = &http.Transport{
	Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10,
}

// client makes one source's requests, one at a time.
type client struct {
	// base is the service's address, unless replacement is set.
	base        string
	replacement *url.URL
	tokenFile   string
	token       string
	secrets     []string
	limiter     *limiter

	maxBytes int
	timeout  time.Duration
	attempts int
	// longestWait is the longest pause that it sits out. A longer one is a failure.
	longestWait time.Duration
	note        func(format string, args ...any)
}

func newClient(s service, settings Settings) (*client, error) {
	c := &client{
		base: s.url, tokenFile: settings.TokenFile, limiter: &limiter{rateLimit: s.limit},
		maxBytes: maxLiveBytes, timeout: liveTimeout, attempts: 1, longestWait: liveWait, note: func(string, ...any) {},
	}
	if settings.URL == "" {
		return c, c.readToken()
	}
	var err error
	c.replacement, err = ParseURL(settings.URL)
	if err != nil {
		return nil, err
	}
	if c.replacement.RawQuery != "" && s.url != "" {
		return nil, spec.Invalid("url", "replaces the service's scheme and host, so it has no query")
	}
	c.secrets = secretsIn(c.replacement)
	return c, c.readToken()
}

// readToken is called before each reading, so that a renewed token needs no restart.
func (c *client) readToken() (err error) {
	if c.tokenFile != "" {
		c.token, err = ReadToken(c.tokenFile)
	}
	return err
}

// host returns where the requests go.
func (c *client) host() string {
	if c.replacement != nil {
		return c.replacement.Host
	}
	return strings.TrimPrefix(c.base, "https://")
}

// address returns the URL of a path on the service's own host.
func (c *client) address(path string, query url.Values) string {
	return c.addressAt(c.base, path, query)
}

// addressAt is for a service with several hosts. A configured URL replaces each.
func (c *client) addressAt(base, path string, query url.Values) string {
	if c.replacement != nil {
		base = strings.TrimSuffix(c.replacement.String(), "/")
	}
	return strings.TrimSuffix(base+path+"?"+query.Encode(), "?")
}

func (c *client) bearer() http.Header { return http.Header{"Authorization": {"Bearer " + c.token}} }

// request is a GET, or with a body a POST of JSON.
type request struct {
	url    string
	header http.Header
	body   []byte
}

// getJSON returns the reply to a request, which must be JSON or empty.
func (c *client) getJSON(ctx context.Context, r request) (gjson.Result, error) {
	body, err := c.do(ctx, r)
	if err != nil {
		return gjson.Result{}, err
	}
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if len(body) > 0 && !json.Valid(body) {
		return gjson.Result{}, fmt.Errorf("the reply is not JSON: %s", excerpt(body))
	}
	return gjson.ParseBytes(body), nil
}

// do returns the body of a successful reply.
func (c *client) do(ctx context.Context, r request) ([]byte, error) {
	const mostPauses = 5
	failures, pauses := 0, 0
	for {
		if err := c.awaitTurn(ctx); err != nil {
			return nil, err
		}
		body, err := c.send(ctx, r)
		var refusal *statusError
		isBusy := errors.As(err, &refusal) && (refusal.pause > 0 || refusal.status == http.StatusTooManyRequests)
		if isBusy && c.attempts > 1 && pauses < mostPauses {
			pauses++
			if refusal.pause == 0 { // the pauses add up to two minutes, which outlasts a limit by the minute
				c.limiter.pause(backOff(pauses, 4*time.Second, c.longestWait))
			}
			continue
		}
		failures++
		if err == nil || isBusy || errors.As(err, &lasting{}) || failures >= c.attempts {
			return body, err
		}
		c.note("%v; trying again", c.redacted(err))
		if err := sleep(ctx, backOff(failures, time.Second, time.Minute)); err != nil {
			return nil, err
		}
	}
}

func (c *client) awaitTurn(ctx context.Context) error {
	for {
		wait := c.limiter.reserve()
		switch {
		case wait == 0:
			return nil
		case wait > c.longestWait:
			return fmt.Errorf("the service's rate limit allows no request before %s", time.Now().Add(wait+time.Minute).UTC().Format("15:04 UTC"))
		case wait > 2*time.Second:
			c.note("waiting %v for the service's rate limit", wait.Round(time.Second))
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func (c *client) send(ctx context.Context, r request) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no whole reply within %v", c.timeout))
	defer cancel()
	out, err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := (&http.Client{Transport: transport, CheckRedirect: stayOnHost}).Do(out)
	if err != nil {
		// Do's own error quotes the URL, with its query.
		return nil, fmt.Errorf("asking %s: %w", out.URL.Host, cmp.Or(context.Cause(ctx), errors.Unwrap(err)))
	}
	defer reply.Body.Close()
	pause := c.limiter.obey(reply)
	body, err := io.ReadAll(io.LimitReader(reply.Body, int64(c.maxBytes)+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading from %s: %w", out.URL.Host, cmp.Or(context.Cause(ctx), err))
	case len(body) > c.maxBytes:
		return nil, lasting{fmt.Errorf("the reply is larger than the limit of %d MiB", c.maxBytes>>20)}
	case reply.StatusCode/100 == 2:
		return body, nil
	}
	refusal := &statusError{status: reply.StatusCode, body: body, pause: pause}
	switch reply.StatusCode {
	case http.StatusRequestTimeout, http.StatusPreconditionRequired, http.StatusTooManyRequests:
	default:
		if reply.StatusCode < http.StatusInternalServerError {
			return nil, lasting{refusal}
		}
	}
	return nil, refusal
}

func (r request) build(ctx context.Context) (*http.Request, error) {
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	out, err := http.NewRequestWithContext(ctx, method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return nil, lasting{errors.New("the URL is not valid")}
	}
	maps.Copy(out.Header, r.header)
	out.Header.Set("User-Agent", "edgerule/"+cli.Version())
	if r.body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	return out, nil
}

// stayOnHost keeps a token, and every request, to the address that was configured.
func stayOnHost(next *http.Request, before []*http.Request) error {
	const mostRedirects = 5
	if !sameOrigin(next.URL, before[0].URL) {
		return lasting{fmt.Errorf("it redirects to %s://%s, which is not the configured address", next.URL.Scheme, next.URL.Host)}
	}
	if len(before) > mostRedirects {
		return lasting{errors.New("it redirects without end")}
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

func (c *client) redact(text string) string {
	return Redact(text, append([]string{c.token}, c.secrets...)...)
}

// redacted returns an error that may be shown. It keeps only whether the failure is lasting.
func (c *client) redacted(err error) error {
	shown := errors.New(c.redact(err.Error()))
	if errors.As(err, &lasting{}) {
		return lasting{shown}
	}
	return shown
}
