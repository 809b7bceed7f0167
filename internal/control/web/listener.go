package web

import (
	"net"
	"net/http"
	"slices"
	"sync"
)

// A browser opens up to six connections.
const maxPageConnections = 32

// connectionLimit closes the connection that has waited longest when there are too many.
// To refuse the newest instead would let a client that only waits keep everyone else out.
type connectionLimit struct {
	mutex sync.Mutex
	// open is in the order of the last progress.
	open []net.Conn
}

// track is an http.Server's ConnState.
func (l *connectionLimit) track(conn net.Conn, state http.ConnState) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	at := slices.Index(l.open, conn)
	if at >= 0 {
		l.open = slices.Delete(l.open, at, at+1)
	}
	if state == http.StateNew || at >= 0 && state != http.StateClosed {
		l.open = append(l.open, conn)
	}
	if len(l.open) > maxPageConnections {
		go l.open[0].Close() // closing TLS writes, which can wait
		l.open = slices.Delete(l.open, 0, 1)
	}
}
