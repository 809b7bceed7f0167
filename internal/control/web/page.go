package web

import (
	"context"
	"crypto/tls"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/link"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	// A controller that takes longer than answerTimeout is stuck.
	answerTimeout = 3 * time.Second
	// A phone on a weak signal gets transferTimeout to send a request or to take a reply.
	transferTimeout = 20 * time.Second
)

//go:embed assets
var assets embed.FS

// Options set up a Page.
type Options struct {
	Settings Settings
	// Name is the page's title.
	Name     string
	StateDir string
	Logger   *slog.Logger
}

// Page is the live page. It reads the controller's log beside it, and asks it for a status at most twice a
// second however many clients there are, so none of them can delay a setpoint.
type Page struct {
	options    Options
	controller *control.Controller
	log        statedir.Live
	listener   net.Listener
	access     *access
	changes    *rate.Limiter

	snapshots cache[snapshot]
	histories cache[[]byte]
	orders    cache[encodedOrder]
	ledger    ledgerFile

	mutex sync.Mutex
	// plans holds the latest plans and bid by topic, and plansPublished counts all that came.
	plans          map[string]json.RawMessage
	plansPublished uint64
}

// Listen opens the page's port for a controller that does not run yet. Run closes it.
func Listen(c *control.Controller, options Options) (*Page, error) {
	settings := options.Settings
	network := "tcp"
	if settings.address.Addr().Is4() {
		network = "tcp4" // or 0.0.0.0 would also open the machine's IPv6 addresses, which may be public
	}
	listener, err := net.Listen(network, settings.address.String())
	if err != nil {
		return nil, err
	}
	if settings.tls != nil {
		listener = tls.NewListener(listener, settings.tls)
	}
	options.StateDir, _ = filepath.Abs(options.StateDir) // it fails only without a working directory
	token, err := statedir.Token(options.StateDir)
	if err != nil {
		options.Logger.Warn("the page's token cannot be saved, so only a password can make changes", "cause", err)
	}
	return &Page{
		options: options, controller: c, log: c.Store().Live(), listener: listener,
		access: newAccess(token, settings.password), changes: rate.NewLimiter(1, 20),
		ledger: ledgerFile{dir: options.StateDir, logger: options.Logger}, plans: map[string]json.RawMessage{},
	}, nil
}

// URL returns the page's address.
func (p *Page) URL() string {
	return p.options.Settings.url(p.listener.Addr().(*net.TCPAddr).AddrPort().Port())
}

// SignedInURL returns an address that also signs a browser in. It must not reach a log.
func (p *Page) SignedInURL() string { return p.URL() + "#token=" + p.access.token }

// Publish implements link.Connector.
func (p *Page) Publish(m message.Message) {
	if !m.Retained || m.Topic == message.Status || len(m.Payload) == 0 {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.plans[m.Topic] = m.Payload
	p.plansPublished++
}

// Connections implements link.Connector. Browsers come and go, and control does not depend on them.
func (p *Page) Connections() []link.Connection { return nil }

// Run implements link.Connector. It hands changes to the controller itself, since it needs its answer.
func (p *Page) Run(ctx context.Context, _ func(message.Message)) error {
	logger := p.options.Logger
	logger.Info("serving the live page", "address", p.URL(), "token_file", statedir.TokenPath(p.options.StateDir))
	server := &http.Server{
		Handler: p.options.Settings.sameOrigin(p.routes()), ConnState: new(connectionLimit).track,
		ReadTimeout: transferTimeout, WriteTimeout: transferTimeout, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(logger.Handler(), slog.LevelDebug), // strangers must not fill the journal
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	var running sync.WaitGroup
	running.Go(func() { p.keepLedger(ctx) })
	err := server.Serve(p.listener)
	if !errors.Is(err, http.ErrServerClosed) {
		logger.Error("the live page has stopped", "cause", err) // control goes on without it
	}
	running.Wait()
	return nil
}

func (p *Page) routes() http.Handler {
	files, _ := fs.Sub(assets, "assets") // the name is valid
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(files))
	routes.HandleFunc("GET /api/access", p.serveAccess)
	routes.HandleFunc("POST /api/session", p.access.signIn)
	routes.HandleFunc("GET /api/live", p.access.toLook(p.serveLive))
	routes.HandleFunc("GET /api/history", p.access.toLook(p.serveHistory))
	routes.HandleFunc("GET /api/order", p.access.toLook(p.serveOrder))
	routes.HandleFunc("GET /api/order.csv", p.access.toLook(p.serveOrderCSV))
	routes.HandleFunc("POST /api/set/{setting...}", p.access.toChange(p.change))
	return routes
}

// serveAccess says what the sign-in must ask for.
func (p *Page) serveAccess(w http.ResponseWriter, r *http.Request) {
	reply := struct {
		SignedIn bool `json:"signed_in"`
		// TokenFile is left out where there is a password.
		TokenFile string `json:"token_file,omitempty"`
	}{SignedIn: p.access.signedIn(r)}
	if p.access.password == "" {
		reply.TokenFile = statedir.TokenPath(p.options.StateDir)
	}
	text, err := json.Marshal(reply)
	writeJSON(w, text, err)
}

// change gives the controller the request's body on a topic under set/.
func (p *Page) change(w http.ResponseWriter, r *http.Request) {
	payload, ok := readBody(w, r)
	if !ok {
		return
	}
	if len(payload) == 0 {
		http.Error(w, "the request is empty: send what the topic takes", http.StatusBadRequest)
		return
	}
	if !p.changes.Allow() {
		http.Error(w, "there were too many changes: wait a moment", http.StatusTooManyRequests)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	topic := "set/" + r.PathValue("setting")
	refusal, err := p.controller.Submit(ctx, message.Message{Topic: topic, Payload: payload})
	switch {
	case err != nil:
		http.Error(w, errNoAnswer.Error(), http.StatusServiceUnavailable)
	case refusal != nil:
		http.Error(w, fmt.Sprintf("%.300s", refusal), http.StatusUnprocessableEntity)
	default:
		p.options.Logger.Info("changed from the live page", "topic", topic, "by", r.RemoteAddr)
		p.snapshots.expire()
		w.WriteHeader(http.StatusNoContent)
	}
}

func writeJSON(w http.ResponseWriter, text []byte, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(text) // it fails only if the client has gone
}
